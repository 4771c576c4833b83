"""OpenClaw on the wire."""

import json
import re
from dataclasses import replace

from hostgate.core.model import Json
from hostgate.core.turn import Call
from hostgate.recorder.dialect import Dialect

_STAMP = re.compile(r"\A\[\w{3} \d{4}-\d\d-\d\d \d\d:\d\d \w+\] ")
_TOOL_LIST = re.compile(r"(?m)^(## Tooling\n.*\n)(?:- .*\n)+")
_SKILL = re.compile(r"(?m)^ *<skill>\n(?: *<(name|description|location\w*|version)>[^<]*</\1>\n)+ *</skill>\n")


def _object(text: str | None) -> Json:
    try:
        found = json.loads(text or "")
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}


class OpenClawDialect(Dialect):
    def read_call(self, call: Call) -> Call | None:
        result = _object(call.result)
        return replace(call, failed=result.get("status") == "error" and "tool" in result)

    def scrub(self, text: str) -> str:
        return _SKILL.sub("", _TOOL_LIST.sub(r"\1", _STAMP.sub("", text), 1))
