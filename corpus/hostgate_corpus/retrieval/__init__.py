"""The retrieval suite: does a skill reach the model, by the channel of its mode and by no other?"""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hostgate.api.suite import Backstage, Probe, Scope, Suite
from hostgate.core.host import DESKTOP, INJECT, MCP_TOOLS
from hostgate.core.model import Json
from hostgate.core.plan import Case
from hostgate.core.record import Condition, Verdict, outcome
from hostgate.core.target import Waiver
from hostgate.core.template import placeholders
from hostgate.core.turn import Setup
from hostgate_corpus.retrieval.config import MODES, RetrievalConfig
from hostgate_corpus.retrieval.desktop import desktop_steps
from hostgate_corpus.retrieval.prompts import POSITIVE
from hostgate_corpus.scenarios import Order

NO_LIVE_MODEL = "no live model"


def _case(name: str, test: str, variant: str, order: int, modes: Iterable[str] = (), **more: Any) -> Case:
    needs = (INJECT,) if "auto" in modes else ()
    return Case(
        id=name, variant=variant, test=test if "::" in test else f"cases.py::{test}", order=order, needs=needs, **more
    )


def _needs(placeholder: str, used: set[str]) -> Condition | None:
    fix = f"This host's settings in the target file have no {{{placeholder}}}. Give it to the key that takes it."
    return None if placeholder in used else outcome(Verdict.BLOCKED, fix)


class Retrieval(Suite[RetrievalConfig]):
    config = RetrievalConfig
    folder = Path(__file__).parent
    placeholders = frozenset({"mode", "corpus", "catalogue", "catalogue_2", "catalogue_key"})

    def cases(self, config: RetrievalConfig, scope: Scope) -> Iterator[Case]:
        used = set(placeholders([scope.host.config, scope.host.env, scope.host.host_config]))
        scripted = outcome(Verdict.NOT_RUN, "The reply is the assertion, so this needs a live model: run with --live.")
        yield _case("control", "test_control", "default", Order.CONTROL, with_plugin=False)
        for mode, order in zip(MODES, (Order.PROBE, Order.OTHER_SETTINGS), strict=True):
            yield _case("P1", "test_positive", mode, order, [mode])
            yield _case("P4", "test_exclusive", mode, order + 1, [mode])
            yield _case("P6-restart", "test_restart", mode, order + 2, [mode])
            if MCP_TOOLS in scope.traits:
                yield _case("mcp", "mcp_cases.py::test_mcp", mode, order + 3, [mode])
            if DESKTOP in scope.traits:
                steps = {"steps": desktop_steps(config.tool, mode), "values": {"mode": mode}}
                yield Case(id="manual", variant=mode, manual=True, optional=not scope.host.require_manual, params=steps)
            yield _case("P2", "test_convention", mode, order + 5, [mode], decided=None if scope.live else scripted)
            yield _case("P2-wiring", "test_convention_wiring", mode, order + 5, [mode])
            yield _case("P3", "test_no_match", mode, order + 5, [mode])
            blocked, params = _needs("catalogue", used), {"two_catalogues": "catalogue_2" in used}
            yield _case("P5", "test_failed_source", mode, order + 9, [mode], decided=blocked, params=params)
        yield _case("P4-typo", "test_typo", "config", Order.COLD, decided=_needs("mode", used))
        if config.mode_env:
            yield _case("P4-typo", "test_typo", "env", Order.COLD)
        yield from self._upgrade(config, scope)

    def _upgrade(self, config: RetrievalConfig, scope: Scope) -> Iterator[Case]:
        after = config.default_at(scope.current, scope)
        if not (scope.previous or scope.no_upgrade):
            params = {"after": after}
            yield _case("P6-default", "test_default", "default", Order.UPGRADE, [after], stage="upgrade", params=params)
            return
        modes = {"before": config.default_at(scope.previous, scope) if scope.previous else after, "after": after}
        shared = {"stage": "upgrade", "params": modes, "decided": scope.no_upgrade}
        yield _case("P6-upgrade", "test_upgrade", "default", Order.UPGRADE, modes.values(), **shared)
        if after != "auto":
            yield _case("P6-upgrade", "test_upgrade_then_auto", "auto", Order.UPGRADE + 1, ["auto"], **shared)

    def waivers(self, *, live: bool) -> Iterable[Waiver]:
        return () if live else (Waiver(cells="P2/*", verdict="NOT RUN", reason=NO_LIVE_MODEL),)

    def probe(self, config: RetrievalConfig) -> Probe:
        return Probe(config.question(POSITIVE), Setup({"mode": "on_demand"}))

    @contextmanager
    def stage(self, config: RetrievalConfig, backstage: Backstage) -> Iterator[Json]:
        corpus = shutil.copytree(Path(__file__).with_name("skills"), backstage.folder / "corpus")
        key = backstage.secrets.plant()
        yield {"mode": None, "corpus": str(corpus), "catalogue": "", "catalogue_2": "", "catalogue_key": key}
