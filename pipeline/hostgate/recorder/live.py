"""Forwards a turn's requests to a real model."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from hostgate.core.errors import MachineError, NotRunError
from hostgate.core.model import Json
from hostgate.core.text import excerpt
from hostgate.core.turn import Call
from hostgate.recorder.relay import RelayLink
from hostgate.recorder.replies import Reply

# Other kinds of tool, such as web search, run at the provider, where no call can be stopped.
_RUN_BY_THE_HOST = (None, "function", "custom", "namespace")


@dataclass(frozen=True)
class LiveAnswer:
    reply: Reply
    refused: list[str]
    content_type: str


@dataclass(frozen=True)
class LiveModel:
    link: RelayLink
    name: str

    async def forward(
        self, path: str, headers: Mapping[str, str], body: Json, allowed: Callable[[Call], bool]
    ) -> LiveAnswer:
        tools = [tool for tool in body.get("tools") or () if tool.get("type") in _RUN_BY_THE_HOST]
        sent = json.dumps(body | {"model": self.name, "tools": tools}).encode()
        answer = await self.link.send("POST", path, headers, sent)
        text = answer.body.decode(errors="replace")
        if answer.budget_spent:
            raise NotRunError(text)
        if answer.status != 200:
            raise MachineError(f"The live model failed with HTTP {answer.status} on {path}: {excerpt(text)}")
        try:
            reply = Reply(text)
        except ValueError as error:
            raise MachineError(f"The live model failed on {path}: {excerpt(str(error))}") from None
        content_type = "application/json" if text.lstrip().startswith("{") else "text/event-stream"
        return LiveAnswer(reply, reply.disarm(allowed), content_type)
