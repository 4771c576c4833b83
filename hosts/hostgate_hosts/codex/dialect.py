"""Codex shows MCP tools in one of three ways, by the model's name.

In code mode, its default, the model finds and calls them from a script. Some models get a tool search. An unknown
model gets them all in the request.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from hostgate.core.model import Json
from hostgate.core.turn import Call, Request, Tool
from hostgate.recorder.dialect import Dialect, Steps
from hostgate.recorder.wire.common import arguments as parse_arguments
from hostgate.recorder.wire.common import flatten
from hostgate_hosts.marketplaces.mcp import own_name, unprefixed

SCRIPT, SEARCH = "exec", "tool_search"
_UNCUT = '// @exec: {"yield_time_ms": 600000, "max_output_tokens": 100000}\n'
_LIST = (
    'for (const { name, description } of ALL_TOOLS.filter(tool => tool.name.startsWith("mcp__")))\n'
    '  text({ name, description: description.split("\\n\\nexec tool declaration")[0].slice(0, 400) })'
)
_LISTED = re.compile(r'\{"name":"(mcp__\w+)","description":("(?:[^"\\]|\\.)*")')
_SCRIPTED_CALL = re.compile(r"\btools\.(mcp__\w+)\((.*?)\)[\s);]*$", re.DOTALL)
_NAMESPACE = re.compile(r"^- (mcp__\w+)", re.MULTILINE)
_HEADER = re.compile(r"\A(?:Script (\w+).*\n)?Wall time.*\nOutput:\n*")
_LISTS = re.compile(r"^<(skills_instructions|plugins_instructions|tools)>$.*?^</\1>$", re.MULTILINE | re.DOTALL)


def _find(request: Request, name: str) -> Tool | None:
    return next((tool for tool in request.tools if tool.name == name and not tool.namespace.startswith("mcp__")), None)


def _run(runner: Tool, source: str) -> Call:
    return Call(SCRIPT, {"input": _UNCUT + source}, namespace=runner.namespace)


def _unwrapped(call: Call) -> Call:
    if call.result is None or not (header := _HEADER.match(call.result)):
        return call
    text, failed = call.result[header.end() :], header[1] not in (None, "completed")
    with suppress(ValueError):
        match json.loads(text):
            case {"content": list(parts), **rest}:
                text, failed = flatten(parts) or text, failed or bool(rest.get("isError"))
            case [{"type": "text"}, *_] as parts:
                text = flatten(parts)
    return replace(call, result=text, failed=failed)


class CodexDialect(Dialect):
    def tools(self, request: Request) -> Iterator[Tool]:
        yield from map(unprefixed, request.tools)
        lists = {c.id for m in request.current for c in m.calls if "ALL_TOOLS" in str(c.arguments.get("input"))}
        for message in request.current:
            if message.call_id in lists:
                for name, description in _LISTED.findall(message.text):
                    yield unprefixed(Tool(name, json.loads(description), deferred=True))

    def settle(self, request: Request) -> Steps:
        """The host has waited for its servers, but it names their tools only to a model that asks."""
        if runner := _find(request, SCRIPT):
            return (yield _run(runner, _LIST))
        if search := _find(request, SEARCH):
            texts = [search.description, *(message.text for message in request.messages if message.role == "system")]
            for namespace in dict.fromkeys(_NAMESPACE.findall("\n".join(texts))):
                request = yield Call(SEARCH, {"query": namespace, "limit": 1000})
        return request

    def call(self, request: Request, tool: Tool, arguments: Json) -> Steps:
        if tool.deferred and (runner := _find(request, SCRIPT)):
            return (yield _run(runner, f"text(await tools.{tool.wire_name}({json.dumps(arguments)}))"))
        return (yield from super().call(request, tool, arguments))

    def read_call(self, call: Call) -> Call | None:
        if not call.namespace.startswith("mcp__"):
            source = str(call.arguments.get("input")) if call.tool == SCRIPT else ""
            if inner := _SCRIPTED_CALL.search(source):
                call = replace(call, tool=inner[1], arguments=parse_arguments(inner[2]))
            elif call.tool == SEARCH or "ALL_TOOLS" in source:
                return None
        return _unwrapped(replace(call, tool=own_name(call.tool)))

    def scrub(self, text: str) -> str:
        return _LISTS.sub("", text)
