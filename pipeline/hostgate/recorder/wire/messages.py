"""Anthropic Messages."""

import json
from collections.abc import Iterator

from hostgate.core.model import Json
from hostgate.core.turn import Call, Message, Request, Tool
from hostgate.recorder.wire.common import event, flatten, new_id


def _messages(raw: Json) -> Iterator[Message]:
    blocks = raw["content"] if isinstance(raw["content"], list) else [{"type": "text", "text": raw["content"]}]
    for block in blocks:
        if block["type"] == "tool_result":
            text, failed = flatten(block.get("content")), bool(block.get("is_error"))
            yield Message("tool", text, call_id=block["tool_use_id"], failed=failed)
    calls = tuple(Call(block["name"], block["input"], block["id"]) for block in blocks if block["type"] == "tool_use")
    text = flatten([block for block in blocks if block["type"] == "text"])
    if text or calls:
        yield Message(raw["role"], text, calls)


def read(body: Json) -> Request:
    system = [Message("system", flatten(body["system"]))] if body.get("system") else []
    messages = [message for raw in body["messages"] for message in _messages(raw)]
    tools = tuple(Tool(tool["name"], tool.get("description") or "") for tool in body.get("tools") or ())
    return Request((*system, *messages), tools, body)


def answer(body: Json, action: Call | str) -> Json:
    if isinstance(action, str):
        block: Json = {"type": "text", "text": action}
    else:
        block = {"type": "tool_use", "id": new_id("toolu_"), "name": action.tool, "input": action.arguments}
    return {
        "id": new_id("msg_"),
        "type": "message",
        "role": "assistant",
        "model": body.get("model", ""),
        "content": [block],
        "stop_reason": "end_turn" if isinstance(action, str) else "tool_use",
        "stop_sequence": None,
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


def stream(body: Json, action: Call | str) -> Iterator[str]:
    message = answer(body, action)
    (block,) = message["content"]
    if isinstance(action, str):
        empty, delta = block | {"text": ""}, {"type": "text_delta", "text": action}
    else:
        empty, delta = block | {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(action.arguments)}
    stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield event({"type": "message_start", "message": message | {"content": [], "stop_reason": None}})
    yield event({"type": "content_block_start", "index": 0, "content_block": empty})
    yield event({"type": "content_block_delta", "index": 0, "delta": delta})
    yield event({"type": "content_block_stop", "index": 0})
    yield event({"type": "message_delta", "delta": stop, "usage": {"output_tokens": 1}})
    yield event({"type": "message_stop"})
