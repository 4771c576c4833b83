"""The capture suite: does a conversation in the host arrive on the memory server, and only once?"""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from hostgate.api.suite import Backstage, Scope, Suite
from hostgate.core.errors import InputError
from hostgate.core.host import INJECT
from hostgate.core.model import Json
from hostgate.core.plan import Case
from hostgate.core.record import Verdict, outcome
from hostgate.core.target import TARGET_FILE
from hostgate.core.template import HOST_PLACEHOLDERS, placeholders
from hostgate.core.text import suggest
from hostgate.core.upstream import Upstream
from hostgate_corpus.capture.config import CaptureConfig
from hostgate_corpus.scenarios import Order

URL, KEY, SPACE, KEEP = "NMEM_E2E_API_URL", "NMEM_E2E_API_KEY", "NMEM_E2E_SPACE", "NMEM_E2E_KEEP_DATA"
_STAGED = frozenset({"mem_url", "mem_key", "space", "space_id"})


def _check_table(config: CaptureConfig, scope: Scope) -> None:
    anywhere = HOST_PLACEHOLDERS | _STAGED
    after_turn = anywhere | {"session", *(["transcript"] if config.transcript else [])}
    for key, value, known in (
        ("title", config.title, {"prompt", "marker"}),
        ("calls", [(call.arguments, call.title) for call in config.calls], {"marker", "space", "space_id"}),
        ("transcript", config.transcript, anywhere | {"session"}),
        ("verify", config.verify, anywhere),
        ("replay", config.replay and config.replay.model_dump(), after_turn),
    ):
        for name in set(placeholders(value)) - known:
            needs_glob = (key, name) == ("replay", "transcript")
            fix = "Set 'capture.transcript' to where the host writes it." if needs_glob else suggest(name, known)
            raise InputError(f"{TARGET_FILE}: unknown placeholder {{{name}}} in 'capture.{key}'. {fix}")
    if config.port and config.port not in scope.host.ports:
        raise InputError(
            f"{TARGET_FILE}: 'capture.port' is {config.port}. Add `ports = [{config.port}]` to [hosts.{scope.driver}], "
            "so that the plugin cannot reach a server of yours on that port."
        )


def _lacking(config: CaptureConfig, scope: Scope) -> str:
    host = scope.host
    used = set(placeholders([host.config, host.env, host.host_config, host.install, host.setup]))
    if not (config.port or "mem_url" in used):
        return "mem_url"
    return "" if used & {"space", "space_id"} else "space"


class Capture(Suite[CaptureConfig]):
    config = CaptureConfig
    folder = Path(__file__).parent
    placeholders = _STAGED
    variables = (SPACE, KEEP)
    stand_in = "stand-in for the memory server"

    def cases(self, config: CaptureConfig, scope: Scope) -> Iterator[Case]:
        _check_table(config, scope)
        lacking = _lacking(config, scope)
        fix = f"This host's settings in the target file have no {{{lacking}}}. Give it to the key that takes it."
        blocked = outcome(Verdict.BLOCKED, fix) if lacking else None

        def case(variant: str, order: int = Order.PROBE + 6, **more: Any) -> Case:
            test = f"cases.py::test_{variant}"
            return Case(id="capture", variant=variant, test=test, order=order, decided=blocked, **more)

        if config.verify:
            yield case("setup", Order.INSTALL + 1)
        if config.automatic:
            yield case("thread")
            yield case("once")
        if config.injects:
            yield case("context", needs=(INJECT,))
        if config.replay:
            yield case("replay")
        if config.calls:
            yield case("tools", Order.PROBE + 5)
        if scope.live:
            yield case("live", Order.PROBE + 5)
        yield case("cleanup", Order.LAST + 1, reads_all=True)

    def backend(self, config: CaptureConfig, environ: Mapping[str, str]) -> Upstream | None:
        url, key = (environ.get(name, "").strip() for name in (URL, KEY))
        if key and not url:
            raise InputError(f"{KEY} is set, but {URL} is not. Set both for a real server, or neither.")
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{KEY} holds a character that cannot go in an HTTP header. Copy the key again.")
        return Upstream(url, key, URL) if url else None

    def stage(self, config: CaptureConfig, backstage: Backstage) -> AbstractContextManager[Json]:
        from hostgate_corpus.capture.stage import staged  # aiohttp is slow to import

        space, keep = (backstage.environ.get(name, "").strip() for name in self.variables)
        return staged(config, backstage, space, keep=backstage.keep or keep.lower() in ("1", "true", "yes", "on"))
