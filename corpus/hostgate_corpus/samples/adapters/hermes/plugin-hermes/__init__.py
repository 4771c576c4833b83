"""The Hermes adapter: a MemoryProvider that forwards to the engine."""

from typing import Any

from agent.memory_provider import MemoryProvider
from hermes_constants import get_hermes_home

from .dist.bridge import Engine

FAILURE = r'^\{.*("error": "|"exit_code": -?[1-9])'


class Provider(MemoryProvider):
    name = "@ID@"

    def __init__(self) -> None:
        # Hermes asks for the tools before it calls `initialize`.
        self._engine = Engine("hermes", get_hermes_home())
        self._session = ""

    def is_available(self) -> bool:
        return True

    def initialize(self, session_id: str, **_: object) -> None:
        self._session = session_id

    def prefetch(self, query: str, **_: object) -> str:
        return self._engine.do("prompt", prompt=query, session=self._session) if self._engine.injects else ""

    def get_tool_schemas(self) -> list[dict[str, Any]]:
        return self._engine.tools

    def handle_tool_call(self, tool_name: str, args: dict[str, Any], **_: object) -> str:
        return self._engine.do("call", name=tool_name, arguments=args, session=self._session)

    def on_session_end(self, messages: list[dict[str, Any]]) -> None:
        if self._engine.watches:
            self._engine.end_turn(self._session, messages, FAILURE)


def register(ctx: Any) -> None:
    ctx.register_memory_provider(Provider())
