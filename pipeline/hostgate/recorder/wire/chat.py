"""OpenAI Chat Completions."""

import json
import time
from collections.abc import Iterator

from hostgate.core.model import Json
from hostgate.core.turn import Call, Message, Request, Tool
from hostgate.recorder.wire.common import arguments, flatten, new_id

_USAGE = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}


def _message(raw: Json) -> Message:
    calls = tuple(
        Call(call["function"]["name"], arguments(call["function"].get("arguments", "")), call.get("id", ""))
        for call in raw.get("tool_calls") or ()
    )
    return Message(
        raw["role"].replace("developer", "system"), flatten(raw.get("content")), calls, raw.get("tool_call_id", "")
    )


def read(body: Json) -> Request:
    functions = [tool["function"] for tool in body.get("tools") or () if "function" in tool]
    tools = tuple(Tool(function["name"], function.get("description") or "") for function in functions)
    return Request(tuple(map(_message, body["messages"])), tools, body)


def _envelope(body: Json, kind: str) -> Json:
    return {"id": new_id("chatcmpl-"), "object": kind, "created": int(time.time()), "model": body.get("model", "")}


def _reply(action: Call | str) -> tuple[Json, str]:
    if isinstance(action, str):
        return {"role": "assistant", "content": action}, "stop"
    function = {"name": action.tool, "arguments": json.dumps(action.arguments)}
    # OpenClaw strips all but letters and digits from an id.
    call = {"index": 0, "id": new_id("call"), "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"


def answer(body: Json, action: Call | str) -> Json:
    message, finish = _reply(action)
    choice = {"index": 0, "message": message, "finish_reason": finish}
    return {**_envelope(body, "chat.completion"), "choices": [choice], "usage": _USAGE}


def stream(body: Json, action: Call | str) -> Iterator[str]:
    delta, finish = _reply(action)
    envelope = _envelope(body, "chat.completion.chunk")
    for chunk in (
        {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": _USAGE},
    ):
        yield f"data: {json.dumps(envelope | chunk)}\n\n"
    yield "data: [DONE]\n\n"
