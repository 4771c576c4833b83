"""Reads a live model's reply in any of the three protocols, streamed or not, and disarms tool calls in it."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from hostgate.core.model import Json
from hostgate.core.turn import Call
from hostgate.recorder.wire.common import arguments, flatten

REFUSED_TOOL = "not_allowed"  # unlike any real name, as some hosts correct near misses


@dataclass
class _Call:
    holders: list[Json] = field(default_factory=list)  # every object in the reply that spells its name
    name: str = ""
    arguments: str = ""
    namespace: str = ""


def _documents(text: str) -> list[Json | str]:
    """A reply as its JSON documents, between the other lines of an event stream."""
    if text.lstrip().startswith("{"):
        return [json.loads(text)]
    lines = text.replace("\r\n", "\n").split("\n")
    return [json.loads(line[5:]) if line.startswith("data:") and "{" in line else line for line in lines]


def _usages(document: Json) -> Iterator[Json]:
    for holder in (document, document.get("message"), document.get("response")):
        if isinstance(holder, dict) and isinstance(holder.get("usage"), dict):
            yield holder["usage"]


def tokens_used(text: str) -> int:
    """As the provider counts them, or 0 if it does not say. A stream repeats running totals, so the last one holds."""
    counts: Json = {}
    with suppress(ValueError):
        for document in _documents(text):
            for usage in _usages(document) if isinstance(document, dict) else ():
                counts |= {
                    name: n for name, n in usage.items() if name.endswith("_tokens") and isinstance(n, int) and n
                }
    return int(counts.get("total_tokens") or sum(counts.values()))


class Reply:
    """Raises ValueError for a reply that reports an error, is cut short, or is of no known protocol."""

    def __init__(self, text: str) -> None:
        self._documents = _documents(text)
        self._calls: dict[object, _Call] = {}
        self._texts: dict[object, str] = {}
        self._finished = False
        try:
            for document in self._documents:
                if isinstance(document, dict):
                    self._read(document)
        except (KeyError, TypeError, AttributeError) as error:
            raise ValueError(f"the reply has an unknown shape ({error!r})") from None
        if not self._finished:
            raise ValueError("the reply is cut short, or of another protocol")

    def _read(self, document: Json) -> None:
        kind = document.get("type", "")
        if error := document.get("error") or (document.get("response") or {}).get("error") or kind == "error":
            raise ValueError(f"the reply reports an error: {document if error is True else error}")
        if "choices" in document:
            for choice in document["choices"]:
                self._chat(choice)
        elif kind.startswith(("message", "content_block")):
            self._messages(document)
        else:
            self._responses(document)

    def _say(self, key: object, text: str) -> None:
        self._texts[key] = self._texts.get(key, "") + text

    def _chat(self, choice: Json) -> None:
        message = choice.get("delta") or choice.get("message") or {}
        self._say(0, flatten(message.get("content")))
        for at, raw in enumerate(message.get("tool_calls") or ()):
            key = raw.get("index", at)
            function = raw.get("function") or {}
            # Some providers give every call the index 0, and tell them apart by id alone.
            if raw.get("id") and function.get("name") and key in self._calls:
                self._calls[object()] = self._calls.pop(key)
            call = self._calls.setdefault(key, _Call())
            call.holders.append(function)
            call.name += function.get("name") or ""
            call.arguments += function.get("arguments") or ""
        self._finished |= bool(choice.get("finish_reason"))

    def _messages(self, document: Json) -> None:
        blocks = dict(enumerate(document.get("content") or ()))
        if "content_block" in document:
            blocks = {document["index"]: document["content_block"]}
        for index, block in blocks.items():
            if block["type"] == "tool_use":
                self._calls[index] = _Call([block], block["name"], json.dumps(block["input"]) if block["input"] else "")
            self._say(index, block.get("text", ""))
        delta = document.get("delta") or {}
        self._say(document.get("index"), delta.get("text", ""))
        if document.get("index") in self._calls:
            self._calls[document["index"]].arguments += delta.get("partial_json", "")
        self._finished |= bool(document.get("stop_reason") or delta.get("stop_reason"))

    def _responses(self, document: Json) -> None:
        response = document.get("response") or document
        items = dict(enumerate(response.get("output") or ()))
        if "item" in document:
            items = {document.get("output_index", 0): document["item"]}
        for index, item in items.items():  # each is sent whole at least once, the last time in full
            key = item.get("call_id") or item.get("id") or index
            if item["type"] == "message":
                self._texts[key] = flatten(item.get("content"))
            elif item["type"].endswith("_call"):
                holders = [*self._calls.get(key, _Call()).holders, item]
                name = item.get("name") or item["type"]
                self._calls[key] = _Call(holders, name, str(item.get("arguments") or ""), item.get("namespace") or "")
        self._finished |= response.get("status") in ("completed", "incomplete")

    @property
    def text(self) -> str:
        return "".join(self._texts.values())

    @property
    def has_calls(self) -> bool:
        return bool(self._calls)

    def disarm(self, allowed: Callable[[Call], bool]) -> list[str]:
        """Rename each call that is not allowed, so that the host answers that there is no such tool."""
        refused = []
        for call in self._calls.values():
            if not allowed(Call(call.name, arguments(call.arguments), namespace=call.namespace)):
                refused.append(call.name)
                for at, holder in enumerate(call.holders):
                    if holder.get("type", "").endswith("_call"):
                        holder.update(type="function_call", name=REFUSED_TOOL, arguments="{}")
                    elif "name" in holder:
                        holder["name"] = "" if at else REFUSED_TOOL
        return refused

    def encode(self) -> bytes:
        if len(self._documents) == 1:
            return json.dumps(self._documents[0]).encode()
        return "\n".join(d if isinstance(d, str) else f"data: {json.dumps(d)}" for d in self._documents).encode()
