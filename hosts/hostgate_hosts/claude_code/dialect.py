"""Claude Code names its deferred tools in a message, and ToolSearch brings one into the request."""

import re
from collections.abc import Iterator
from dataclasses import replace

from hostgate.core.model import Json
from hostgate.core.turn import Call, Request, Tool
from hostgate.recorder.dialect import Dialect, Steps
from hostgate_hosts.marketplaces.mcp import own_name, unprefixed

SEARCH = "ToolSearch"
_DEFERRED = re.compile(r"^The following deferred tools are (now|no longer) available.*((?:\n[\w-]+$)+)", re.MULTILINE)
_HOOK = r"[\w:]+ hook (?:additional context|success|blocking error|stopped continuation)\b"
_LISTS = (
    "The following (?:deferred tools|MCP servers|skills) (?:are|have)",
    "Available agent types for the Agent tool:",
    "# MCP Server Instructions",
)
# Descriptions are free text, so a list reaches up to whatever the host is known to put after one.
_LIST = re.compile(rf"^(?:{'|'.join(_LISTS)}).*?(?=^{_HOOK}|^Today's date is|</system-reminder>|\Z)", re.M | re.S)
_OWN_LINES = re.compile(
    r"^(?:</?system-reminder>|Tool loaded\.|<total_tokens>.*|x-anthropic-billing-header: .*)$",
    re.MULTILINE,
)


class ClaudeCodeDialect(Dialect):
    def tools(self, request: Request) -> Iterator[Tool]:
        yield from map(unprefixed, request.tools)
        # The list is sent once, and later turns of the session hear only of changes.
        texts = (message.text for message in request.messages if message.role in ("system", "user"))
        state = {name: when for text in texts for when, names in _DEFERRED.findall(text) for name in names.split()}
        yield from (unprefixed(Tool(name, deferred=True)) for name, when in state.items() if when == "now")

    def call(self, request: Request, tool: Tool, arguments: Json) -> Steps:
        if tool.deferred:
            yield Call(SEARCH, {"query": f"select:{tool.wire_name}"})
        return (yield Call(tool.wire_name, arguments))

    def read_call(self, call: Call) -> Call | None:
        return None if call.tool == SEARCH else replace(call, tool=own_name(call.tool))

    def scrub(self, text: str) -> str:
        return _OWN_LINES.sub("", _LIST.sub("", text))
