"""CodeBuddy names its deferred tools in the description of ToolSearch, and runs them through DeferExecuteTool."""

import re
from collections.abc import Iterator
from dataclasses import replace

from hostgate.core.model import Json
from hostgate.core.turn import Call, Request, Tool
from hostgate.recorder.dialect import Dialect, Steps
from hostgate_hosts.marketplaces import MCP_WAIT_SECONDS
from hostgate_hosts.marketplaces.mcp import own_name, unprefixed

SEARCH, EXECUTE, WAIT = "ToolSearch", "DeferExecuteTool", "WaitForMcpServers"
_SECONDS_PER_WAIT = 5
_DEFERRED = re.compile(r"<available_deferred_tools>(.*)</available_deferred_tools>", re.DOTALL)
_ENTRY = re.compile(r"^([\w-]+)(?:: (.*))?$", re.MULTILINE)
_LOADED = re.compile(r"^## (mcp__\S+)\n(.*?)\n\nParameters:", re.MULTILINE | re.DOTALL)


def _listing(request: Request) -> str:
    return "".join(
        found for tool in request.tools if tool.name == SEARCH for found in _DEFERRED.findall(tool.description)
    )


def _has(request: Request, name: str) -> bool:
    return any(tool.name == name for tool in request.tools)


class CodeBuddyDialect(Dialect):
    def tools(self, request: Request) -> Iterator[Tool]:
        yield from map(unprefixed, request.tools)
        described = dict(found for m in request.current if m.role == "tool" for found in _LOADED.findall(m.text))
        for name, description in _ENTRY.findall(_listing(request)):
            if not name.startswith("mcp__") or own_name(name) != name:  # a server has a line of its own
                yield unprefixed(Tool(name, described.get(name, description), deferred=True))

    def settle(self, request: Request) -> Steps:
        for _ in range(MCP_WAIT_SECONDS // _SECONDS_PER_WAIT + 1):
            if "Still connecting" not in _listing(request) or not _has(request, WAIT):
                break
            request = yield Call(WAIT)
        return request

    def call(self, request: Request, tool: Tool, arguments: Json) -> Steps:
        if tool.deferred:
            request = yield Call(SEARCH, {"tool_names": [tool.wire_name]})
        if _has(request, tool.wire_name):
            return (yield Call(tool.wire_name, arguments))
        return (yield Call(EXECUTE, {"toolName": tool.wire_name, "params": arguments}))

    def read_call(self, call: Call) -> Call | None:
        if call.tool in (SEARCH, WAIT):
            return None
        if call.tool == EXECUTE:
            given = call.arguments.get("params")
            call = replace(
                call, tool=str(call.arguments.get("toolName")), arguments=given if isinstance(given, dict) else {}
            )
        return replace(call, tool=own_name(call.tool))
