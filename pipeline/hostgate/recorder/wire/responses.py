"""OpenAI Responses."""

import json
import time
from collections.abc import Iterator

from hostgate.core.model import Json
from hostgate.core.turn import Call, Message, Request, Tool
from hostgate.recorder.wire.common import arguments, event, flatten, new_id


def _tools(raw: list[Json], namespace: str = "") -> Iterator[Tool]:
    for tool in raw:
        if tool["type"] == "namespace":
            yield from _tools(tool["tools"], tool["name"])
        else:
            yield Tool(tool.get("name") or tool["type"], tool.get("description") or "", namespace)


def _message(item: Json) -> Message | None:
    match item.get("type", "message"):
        case "message":
            return Message("system" if item["role"] == "developer" else item["role"], flatten(item["content"]))
        case "function_call":
            call = Call(item["name"], arguments(item["arguments"]), item["call_id"], item.get("namespace") or "")
            return Message("assistant", calls=(call,))
        case "function_call_output":
            return Message("tool", flatten(item["output"]), call_id=item["call_id"])
    return None


def read(body: Json) -> Request:
    items = body["input"] if isinstance(body["input"], list) else [{"role": "user", "content": body["input"]}]
    system = [Message("system", body["instructions"])] if body.get("instructions") else []
    return Request((*system, *filter(None, map(_message, items))), tuple(_tools(body.get("tools") or [])), body)


def answer(body: Json, action: Call | str) -> Json:
    item: Json
    if isinstance(action, str):
        text = {"type": "output_text", "text": action, "annotations": []}
        item = {"type": "message", "id": new_id("msg_"), "role": "assistant", "content": [text]}
    else:
        item = {"type": "function_call", "id": new_id("fc_"), "call_id": new_id("call_"), "name": action.tool}
        item["arguments"] = json.dumps(action.arguments)
        if action.namespace:
            item["namespace"] = action.namespace
    return {
        "id": new_id("resp_"),
        "object": "response",
        "created_at": int(time.time()),
        "model": body.get("model", ""),
        "status": "completed",
        "output": [item | {"status": "completed"}],
        "parallel_tool_calls": False,
        "tool_choice": "auto",
        "tools": [],
    }


def stream(body: Json, action: Call | str) -> Iterator[str]:
    response = answer(body, action)
    (item,) = response["output"]
    events: list[Json] = [
        {"type": "response.created", "response": response | {"status": "in_progress", "output": []}},
        {"type": "response.output_item.added", "output_index": 0, "item": item},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response},
    ]
    for number, data in enumerate(events):
        yield event(data | {"sequence_number": number})
