"""The lifecycle suite, which runs for every plugin: install, load, turn, tools, restart, upgrade and uninstall."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hostgate.api.suite import Scope, Suite
from hostgate.core.model import Model
from hostgate.core.plan import Case
from hostgate_corpus.scenarios import Order


class LifecycleConfig(Model):
    tools: tuple[str, ...] | None = None  # in place of those that the plugin declares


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
        yield _case("uninstall", Order.UNINSTALL)
