"""How OpenCode names MCP tools and lists skills."""

import re
from collections.abc import Iterable
from dataclasses import replace

from hostgate.core.turn import Call, Request, Tool
from hostgate.recorder.dialect import Dialect

_CATALOGUE = re.compile(r"<available_skills>.*?</available_skills>", re.DOTALL)


class OpenCodeDialect(Dialect):
    """The wire does not mark an MCP tool. The running server knows, and fills these in for each turn."""

    def __init__(self) -> None:
        self.servers: list[str] = []
        self.native: list[str] = []  # the tools that come from no MCP server

    def _own_name(self, name: str) -> str:
        """`SERVER_TOOL` is `TOOL`, unless a native tool has either name."""
        prefixes = (re.sub(r"[^\w-]", "_", server, flags=re.ASCII) + "_" for server in self.servers)
        short = min((name.removeprefix(prefix) for prefix in prefixes), key=len, default=name)
        return name if name in self.native or short in self.native else short

    def tools(self, request: Request) -> Iterable[Tool]:
        return [replace(tool, name=self._own_name(tool.name), wire_name=tool.name) for tool in request.tools]

    def read_call(self, call: Call) -> Call | None:
        return replace(call, tool=self._own_name(call.tool))

    def scrub(self, text: str) -> str:
        """Only the first list is the host's: a plugin's text comes after it, or in a message of its own."""
        head, mark, rest = text.partition("Use the skill tool to load a skill")
        return head + mark + _CATALOGUE.sub("", rest, count=1)
