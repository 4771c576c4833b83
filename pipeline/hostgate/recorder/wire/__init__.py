"""The model protocols. Each module reads a request into the common shape and writes the scripted model's answer."""

from collections.abc import Iterator
from typing import Protocol

from hostgate.core.model import Json
from hostgate.core.turn import Call, Request
from hostgate.recorder.wire import chat, messages, responses


class Wire(Protocol):
    def read(self, body: Json) -> Request: ...

    def answer(self, body: Json, action: Call | str) -> Json: ...

    def stream(self, body: Json, action: Call | str) -> Iterator[str]: ...


BY_PATH_END: dict[str, Wire] = {"/chat/completions": chat, "/responses": responses, "/messages": messages}
