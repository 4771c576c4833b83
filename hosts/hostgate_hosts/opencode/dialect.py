"""How OpenCode reports a tool's error and lists skills."""

import re
from dataclasses import replace

from hostgate.core.turn import Call
from hostgate.recorder.dialect import Dialect

_CATALOGUE = re.compile(r"<available_skills>.*?</available_skills>", re.DOTALL)


class OpenCodeDialect(Dialect):
    def __init__(self) -> None:
        # An error's text is sent like any result, so the server is asked which calls failed. Ids never repeat.
        self.failed_calls: set[str] = set()

    def read_call(self, call: Call) -> Call | None:
        return replace(call, failed=call.id in self.failed_calls)

    def scrub(self, text: str) -> str:
        """Only the first list is the host's: a plugin's text comes after it, or in a message of its own."""
        head, mark, rest = text.partition("Use the skill tool to load a skill")
        return head + mark + _CATALOGUE.sub("", rest, count=1)
