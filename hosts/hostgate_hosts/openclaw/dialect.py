"""OpenClaw on the wire. Newer versions name most tools in the system prompt only, to be reached through `tool_call`."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from hostgate.core.model import Json
from hostgate.core.turn import Call, Request, Tool
from hostgate.recorder.dialect import Dialect, Steps

_STAMP = re.compile(r"\A\[\w{3} \d{4}-\d\d-\d\d \d\d:\d\d \w+\] ")
_TOOL_LIST = re.compile(r"(?m)^(## Tooling\n.*\n)(?:- .*\n)+")
_DIRECTORY = re.compile(r"(?m)^(Available deferred-schema tools:\n)((?:- .*\n)+)")
_ENTRY = re.compile(r"(?m)^- (\S+?)(?: \(\S+\))?(?:: (.*))?$")
_SKILL = re.compile(r"(?m)^ *<skill>\n(?: *<(name|description|location\w*|version)>[^<]*</\1>\n)+ *</skill>\n")


def _object(text: str | None) -> Json:
    try:
        found = json.loads(text or "")
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}


def _deferred(request: Request) -> Iterator[Tool]:
    """The directory cuts descriptions short, so one that the model has looked up takes its place."""
    looked_up = {call.id for message in request.messages for call in message.calls if call.tool == "tool_describe"}
    answers = (_object(message.text) for message in request.messages if message.call_id in looked_up)
    described = {answer.get("name"): answer.get("description") for answer in answers}
    system = "\n".join(message.text for message in request.messages if message.role == "system")
    if directory := _DIRECTORY.search(system):
        for name, short in _ENTRY.findall(directory[2]):
            yield Tool(name, described.get(name) or short, deferred=True)


class OpenClawDialect(Dialect):
    def tools(self, request: Request) -> Iterable[Tool]:
        reachable = any(tool.name == "tool_call" for tool in request.tools)
        return (*request.tools, *(_deferred(request) if reachable else ()))

    def call(self, request: Request, tool: Tool, arguments: Json) -> Steps:
        if not tool.deferred:
            return (yield from super().call(request, tool, arguments))
        yield Call("tool_describe", {"id": tool.name})  # the directory has its name, but not its parameters
        return (yield Call("tool_call", {"id": tool.name, "args": arguments}))

    def read_call(self, call: Call) -> Call | None:
        if call.tool in ("tool_search", "tool_describe"):
            return None
        answer = _object(call.result)
        call = replace(call, failed=call.failed or (answer.get("status") == "error" and "tool" in answer))
        if call.tool != "tool_call":
            return call
        # A search gives ids such as openclaw:PLUGIN:NAME, and a live model may call by those.
        name = str(call.arguments.get("id", "")).rpartition(":")[2]
        call = replace(call, tool=name, arguments=call.arguments.get("args") or {})
        if not isinstance(result := answer.get("result"), dict):
            return call
        text = "\n".join(part["text"] for part in result.get("content") or () if "text" in part)
        return replace(call, result=text, failed=bool(result.get("isError")))

    def scrub(self, text: str) -> str:
        text = _DIRECTORY.sub(r"\1", _TOOL_LIST.sub(r"\1", _STAMP.sub("", text), count=1), count=1)
        return _SKILL.sub("", text)
