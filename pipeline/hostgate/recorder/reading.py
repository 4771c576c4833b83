"""Reads a turn's requests: which tools were offered and called, and which text the bare host would not have sent."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace

from hostgate.core.turn import Call, Request, Tool
from hostgate.recorder.dialect import Dialect

# Ids, numbers and dates differ between two turns of the bare host.
_VOLATILE = re.compile(
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\w*\d\w*|\b[AP]M\b"
    r"|\b(Mon|Tue|Tues|Wed|Wednes|Thu|Thurs|Fri|Sat|Satur|Sun)(day)?\b"
    r"|\b(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(uary|ruary|ch|il|e|y|ust|tember|ober|ember)?\b"
)


def steady(line: str) -> str:
    """A line without the parts that change from one run to the next."""
    return _VOLATILE.sub("#", line.strip())


def offered(dialect: Dialect, requests: Sequence[Request]) -> tuple[Tool, ...]:
    tools: dict[str, Tool] = {}
    for request in requests:
        for tool in dialect.tools(request):
            if tool.description or tool.name not in tools:
                tools[tool.name] = tool
    return tuple(tools.values())


def calls(dialect: Dialect, requests: Sequence[Request], failed: Container[str] = ()) -> tuple[Call, ...]:
    messages = requests[-1].current if requests else ()
    results = {message.call_id: message for message in messages if message.role == "tool"}
    answered = (
        replace(call, result=result.text, failed=result.failed or call.id in failed)
        if (result := results.get(call.id))
        else call
        for message in messages
        for call in message.calls
    )
    return tuple(filter(None, map(dialect.read_call, answered)))


def _lines(dialect: Dialect, request: Request, prompt: str) -> Iterator[str]:
    for message in request.current:
        if message.role in ("system", "user"):
            text = dialect.scrub(message.text)
            if message.role == "user":
                text = re.sub(
                    f" ?{re.escape(prompt.strip())}", "", text, count=1
                )  # drivers guard a prompt with a space
            yield from filter(str.strip, text.splitlines())


@dataclass(frozen=True)
class Baseline:
    """What the bare host sends."""

    tools: frozenset[str]
    lines: Counter[str]

    @classmethod
    def of(cls, dialect: Dialect, requests: Sequence[Request], prompt: str) -> "Baseline":
        lines: Counter[str] = Counter()
        for request in requests:
            lines |= Counter(map(steady, _lines(dialect, request, prompt)))
        return cls(frozenset(tool.name for tool in offered(dialect, requests)), lines)

    def injected(self, dialect: Dialect, requests: Sequence[Request], prompt: str) -> str:
        """The lines that a turn has over the bare host's. They are counted, so a repeat of the host's own shows too."""
        found: list[str] = []
        for request in requests:
            spare = self.lines + Counter(map(steady, found))
            for line in _lines(dialect, request, prompt):
                if spare[key := steady(line)] > 0:
                    spare[key] -= 1
                else:
                    found.append(line)
        return "\n".join(found)
