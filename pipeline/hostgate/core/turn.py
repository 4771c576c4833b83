"""One model turn, in the same shape for every protocol and host."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from hostgate.core.host import Inspection, Outcome
from hostgate.core.model import Json


def same_tool(one: str, other: str) -> bool:
    """Some hosts respell punctuation in a tool's name, and the wire keeps no original."""
    return re.sub(r"\W", "_", one) == re.sub(r"\W", "_", other)


@dataclass(frozen=True)
class Tool:
    name: str
    description: str = ""
    namespace: str = ""
    wire_name: str = ""  # the name that the host wants in a call, where that is not `name`
    deferred: bool = False


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: Json = field(default_factory=dict)
    id: str = ""
    namespace: str = ""
    result: str | None = None
    failed: bool = False


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    text: str = ""
    calls: tuple[Call, ...] = ()  # made by an assistant message
    call_id: str = ""  # answered by a tool message
    failed: bool = False


@dataclass(frozen=True)
class Request:
    messages: tuple[Message, ...]
    tools: tuple[Tool, ...]
    raw: Json

    @property
    def current(self) -> tuple[Message, ...]:
        """The messages of the turn under way: the leading system prompt, and all that follows the last reply."""
        replies = [at for at, message in enumerate(self.messages) if message.role == "assistant" and not message.calls]
        if not replies:
            return self.messages
        lead = next(at for at, message in enumerate(self.messages) if message.role != "system")
        return self.messages[:lead] + self.messages[replies[-1] + 1 :]


@dataclass(frozen=True)
class Question:
    """A prompt, and the tools that the scripted model calls if the host offers them."""

    prompt: str
    calls: tuple[Call, ...] = ()
    live: bool = False  # the live model answers, and chooses its own calls


@dataclass(frozen=True)
class Setup:
    """How a case configures the plugin."""

    values: Json = field(default_factory=dict)  # placeholders that differ from their suite's defaults
    env: dict[str, str] = field(default_factory=dict)
    cold: bool = False  # needs a host that started with these settings


@dataclass(frozen=True)
class Turn:
    label: str
    question: Question
    outcome: Outcome
    inspection: Inspection
    requests: tuple[Request, ...]
    tools: tuple[Tool, ...]  # offered, deferred ones included
    added_tools: tuple[Tool, ...]  # those that the bare host does not offer
    injected: str  # text that the bare host does not send
    calls: tuple[Call, ...]
    reply: str | None  # None if the model never got to reply
    processes: tuple[tuple[str, ...], ...]  # command lines alive while the last request was held
    outside: tuple[str, ...]  # outside addresses that something tried to reach
    leaked_to: tuple[str, ...]  # files of the profile that came to hold a planted key
    refused: tuple[str, ...]  # tools that a live model tried to run and was not allowed to
    log: Path  # all that host and plugin logged since these settings were written
    seconds: float

    @property
    def completed(self) -> bool:
        return self.outcome.completed and self.reply is not None

    @property
    def context(self) -> str:
        """Everything but tool results and its own words that the model was sent in this turn."""
        texts = (m.text for request in self.requests for m in request.current if m.role in ("system", "user"))
        return "\n".join(dict.fromkeys(texts))

    @property
    def doubt(self) -> str:
        """Why an absence in this turn proves nothing. Empty if it does."""
        if not self.requests:
            return "the turn's request never reached the model"
        if not self.inspection.loaded:
            return f"the plugin had not loaded ({self.inspection.detail})"
        servers = (server for server in self.inspection.mcp if not server.out_of_reach)
        if unsettled := [f"{server.name} was {server.state}" for server in servers if server.state != "connected"]:
            return f"the MCP server {', '.join(unsettled)}"
        return ""

    def tool(self, name: str) -> Tool | None:
        return next((tool for tool in self.tools if same_tool(tool.name, name)), None)

    def calls_to(self, name: str) -> list[Call]:
        return [call for call in self.calls if same_tool(call.tool, name)]
