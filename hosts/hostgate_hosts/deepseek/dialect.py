"""How the harness names MCP tools, reports a tool's error and lists skills."""

import re
from collections.abc import Iterable
from dataclasses import replace

from hostgate.core.turn import Call, Request, Tool
from hostgate.recorder.dialect import Dialect

_MCP_PREFIX = re.compile(r"^mcp__.+?__")
_CATALOGUE = re.compile(
    r"\A<system-reminder>\n(A skill is a reusable set|The available skill catalog changed).*?</system-reminder>",
    re.DOTALL,
)


class DeepSeekDialect(Dialect):
    def tools(self, request: Request) -> Iterable[Tool]:
        return [replace(tool, name=_MCP_PREFIX.sub("", tool.name), wire_name=tool.name) for tool in request.tools]

    def read_call(self, call: Call) -> Call | None:
        return replace(call, tool=_MCP_PREFIX.sub("", call.tool), failed=(call.result or "").startswith("Error: "))

    def scrub(self, text: str) -> str:
        return _CATALOGUE.sub("", text)
