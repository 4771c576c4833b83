"""The learning suite: does a plugin turn finished tasks into advice, and withdraw advice that does harm?"""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from hostgate.api.suite import Backstage, Scope, Suite
from hostgate.core.errors import InputError
from hostgate.core.model import Json
from hostgate.core.plan import Case
from hostgate.core.record import Verdict, outcome
from hostgate.core.target import TARGET_FILE
from hostgate.core.template import HOST_PLACEHOLDERS, placeholders
from hostgate.core.text import suggest
from hostgate_corpus.learning.config import LearningConfig
from hostgate_corpus.scenarios import Order

_STAGED = frozenset({"distiller_url", "distiller_base", "distiller_key", "retries"})
_BASELINES = ("core", "governance", "retry")
_ORDER = Order.COLD + 5  # what the plugin learns here must reach no other suite's turns


def _check_table(config: LearningConfig) -> None:
    in_commands = HOST_PLACEHOLDERS | _STAGED | {"host", "host_command"}
    allowed = dict.fromkeys(("doctor", "repair", "inspect", "drain", "mcp"), in_commands)
    needed = {"arguments": "command", "answer": "hint"}
    allowed |= {"database": HOST_PLACEHOLDERS} | {key: frozenset({name}) for key, name in needed.items()}
    for key, known in allowed.items():
        used = set(placeholders(getattr(config, key)))
        for name in used - known:
            raise InputError(
                f"{TARGET_FILE}: unknown placeholder {{{name}}} in 'learning.{key}'. {suggest(name, known)}"
            )
        if key in needed and not used:
            raise InputError(
                f"{TARGET_FILE}: 'learning.{key}' has no {{{needed[key]}}}. Give it to the key that takes it."
            )


def _case(variant: str, order: int, **more: Any) -> Case:
    return Case(id="learning", variant=variant, test=f"cases.py::test_{variant}", order=order, **more)


class Learning(Suite[LearningConfig]):
    config = LearningConfig
    folder = Path(__file__).parent
    placeholders = _STAGED
    stand_in = "stand-in for the distiller"

    def cases(self, config: LearningConfig, scope: Scope) -> Iterator[Case]:
        _check_table(config)
        if config.role == "reuse":
            yield _case("reuse", _ORDER, after=tuple(f"learning/*/{name}" for name in ("preconditions", *_BASELINES)))
            return
        host = scope.host
        used = set(placeholders([host.config, host.env, host.host_config, host.install, host.setup]))
        fix = "This host's settings in the target file have no {distiller_url}. Give it to the key that takes it."
        blocked = None if used & {"distiller_url", "distiller_base"} else outcome(Verdict.BLOCKED, fix)
        yield _case("preconditions", _ORDER, decided=blocked)
        for name in _BASELINES:
            yield _case(name, _ORDER + 1, decided=blocked)
        yield _case("repair", _ORDER + 2)

    def stage(self, config: LearningConfig, backstage: Backstage) -> AbstractContextManager[Json]:
        from hostgate_corpus.learning.distiller import staged  # aiohttp is slow to import

        return staged(config, backstage)
