"""How Hermes words a tool that threw."""

import re
from dataclasses import replace

from hostgate.core.turn import Call
from hostgate.recorder.dialect import Dialect

# Hermes's own wordings alone: a plugin may answer with an `error` key without having thrown.
_THREW = re.compile(
    r"""\{"error": "(Memory tool '[^']*' failed: |\[TOOL_ERROR\] |Tool execution failed: |Error executing )"""
    r"|Error executing tool\b|Tool '[^']*' does not exist\."
)


class HermesDialect(Dialect):
    def read_call(self, call: Call) -> Call:
        return replace(call, failed=call.failed or bool(_THREW.match(call.result or "")))
