"""OpenAI Responses.

Two of its tools are no functions. A custom tool takes free text, which is kept as the argument `input`. The client's
tool search is named `tool_search`, and what it finds joins the request's tools.
"""

import json
import time
from collections.abc import Iterator

from hostgate.core.model import Json
from hostgate.core.turn import Call, Message, Request, Tool
from hostgate.recorder.wire.common import arguments, event, flatten, new_id

_USAGE = {
    "input_tokens": 1,
    "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
    "output_tokens": 1,
    "output_tokens_details": {"reasoning_tokens": 0},
    "total_tokens": 2,
}


def _items(body: Json) -> list[Json]:
    return body["input"] if isinstance(body["input"], list) else [{"role": "user", "content": body["input"]}]


def _tools(holder: Json, namespace: str = "") -> Iterator[tuple[str, Tool]]:
    """Each tool with its type."""
    for tool in holder.get("tools") or ():
        if tool["type"] == "namespace":
            yield from _tools(tool, tool["name"])
        else:
            yield tool["type"], Tool(tool.get("name") or tool["type"], tool.get("description") or "", namespace)


def _offered(body: Json) -> Iterator[tuple[str, Tool]]:
    for holder in (body, *_items(body)):
        yield from _tools(holder)


def _call(item: Json, name: str, given: Json) -> Message:
    return Message("assistant", calls=(Call(name, given, item["call_id"], item.get("namespace") or ""),))


def _message(item: Json) -> Message | None:
    match item.get("type", "message"):
        case "message":
            return Message("system" if item["role"] == "developer" else item["role"], flatten(item["content"]))
        case "function_call":
            return _call(item, item["name"], arguments(item["arguments"]))
        case "custom_tool_call":
            return _call(item, item["name"], {"input": item["input"]})
        case "tool_search_call":
            return _call(item, "tool_search", item["arguments"])
        case "function_call_output" | "custom_tool_call_output" | "tool_search_output":
            return Message("tool", flatten(item.get("output")), call_id=item["call_id"])
    return None


def read(body: Json) -> Request:
    system = [Message("system", body["instructions"])] if body.get("instructions") else []
    messages = filter(None, map(_message, _items(body)))
    return Request((*system, *messages), tuple(tool for _, tool in _offered(body)), body)


def _output(body: Json, action: Call | str) -> Json:
    if isinstance(action, str):
        text = {"type": "output_text", "text": action, "annotations": []}
        return {"type": "message", "id": new_id("msg_"), "role": "assistant", "content": [text]}
    kinds = {(tool.namespace, tool.name): kind for kind, tool in _offered(body)}
    named = {"name": action.tool} | ({"namespace": action.namespace} if action.namespace else {})
    item: Json
    match kinds.get((action.namespace, action.tool)):
        case "custom":
            item = {"type": "custom_tool_call", "id": new_id("ctc_"), **named, "input": action.arguments["input"]}
        case "tool_search":
            item = {"type": "tool_search_call", "id": new_id("ts_"), "execution": "client"}
            item["arguments"] = action.arguments
        case _:
            item = {"type": "function_call", "id": new_id("fc_"), **named, "arguments": json.dumps(action.arguments)}
    return item | {"call_id": new_id("call_")}


def answer(body: Json, action: Call | str) -> Json:
    return {
        "id": new_id("resp_"),
        "object": "response",
        "created_at": int(time.time()),
        "model": body.get("model", ""),
        "status": "completed",
        "output": [_output(body, action) | {"status": "completed"}],
        "parallel_tool_calls": False,
        "tool_choice": "auto",
        "tools": [],
        "usage": _USAGE,
    }


def _growth(item: Json) -> tuple[Json, list[Json]]:
    """An item as it is added, and the events that fill it in."""
    match item["type"]:
        case "message":
            (part,) = item["content"]
            text = {"content_index": 0, "logprobs": []}
            return {"content": []}, [
                {"type": "response.content_part.added", "content_index": 0, "part": part | {"text": ""}},
                {"type": "response.output_text.delta", **text, "delta": part["text"]},
                {"type": "response.output_text.done", **text, "text": part["text"]},
                {"type": "response.content_part.done", "content_index": 0, "part": part},
            ]
        case "function_call":
            return {"arguments": ""}, [
                {"type": "response.function_call_arguments.delta", "delta": item["arguments"]},
                {"type": "response.function_call_arguments.done", "name": item["name"], "arguments": item["arguments"]},
            ]
    return {}, []


def stream(body: Json, action: Call | str) -> Iterator[str]:
    response = answer(body, action)
    (item,) = response["output"]
    empty, steps = _growth(item)
    events: list[Json] = [
        {"type": "response.created", "response": response | {"status": "in_progress", "output": [], "usage": None}},
        {"type": "response.output_item.added", "output_index": 0, "item": item | empty | {"status": "in_progress"}},
        *(step | {"output_index": 0, "item_id": item["id"]} for step in steps),
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response},
    ]
    for number, data in enumerate(events):
        yield event(data | {"sequence_number": number})
