"""The lifecycle suite, which runs for every plugin: install, load, turn, tools, restart, upgrade and uninstall."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hostgate.api.registry import HOSTS
from hostgate.api.suite import Scope, Suite
from hostgate.core.host import INJECT
from hostgate.core.plan import Case
from hostgate_corpus.lifecycle.config import LifecycleConfig
from hostgate_corpus.scenarios import Order


def _case(step: str, order: int, **more: Any) -> Case:
    return Case(id="lifecycle", variant=step, test=f"cases.py::test_{step}", order=order, **more)


class Lifecycle(Suite[LifecycleConfig]):
    config = LifecycleConfig
    folder = Path(__file__).parent
    always = True

    def cases(self, config: LifecycleConfig, scope: Scope) -> Iterator[Case]:
        yield _case("install", Order.INSTALL, stage="install")
        yield _case("load", Order.PROBE, stage="install")
        yield _case("turn", Order.PROBE)
        yield _case("restart", Order.PROBE + 2)
        yield _case("tools", Order.PROBE + 4)
        if scope.previous or scope.no_upgrade:
            yield _case("upgrade", Order.UPGRADE, stage="upgrade", decided=scope.no_upgrade)
        if scope.previous:
            test, order = "hygiene.py::test_upgrade_hygiene", Order.UPGRADE + 10
            yield Case(id="hygiene", variant="upgrade", test=test, stage="upgrade", order=order, reads_all=True)
        yield _case("uninstall", Order.UNINSTALL)
        for at, expectation in enumerate(config.expect):
            if not expectation.hosts or scope.driver in map(HOSTS.check, expectation.hosts):
                needs = (INJECT,) if expectation.injects else ()
                test, order = "cases.py::test_expectation", Order.COLD - 1
                yield Case(
                    id="expect", variant=expectation.name, test=test, order=order, needs=needs, params={"at": at}
                )
        yield Case(id="hygiene", test="hygiene.py::test_hygiene", order=Order.LAST, reads_all=True)
