"""How Raven fences tool results, and words a tool that threw."""

import re
from dataclasses import replace

from hostgate.core.turn import Call
from hostgate.recorder.dialect import Dialect

_FENCED = re.compile(r"(?s)\[BEGIN UNTRUSTED (\S+ #\w+) [^\n]*\n(.*)\n\[END UNTRUSTED \1\]\s*")
_ADVICE = "\n\n[Analyze the error above and try a different approach.]"  # follows whatever Raven takes for a failure
_NOT_OFFERED = re.compile(r"Error: Tool '[^']*' not found\.")
_CLOCK = re.compile(r"(?m)^(\[Runtime Context[^\n]*\n)(?:(?:Current Time|Channel|Chat ID): [^\n]*\n)+")


class RavenDialect(Dialect):
    def read_call(self, call: Call) -> Call:
        if call.result is None:
            return call
        result = fenced[2] if (fenced := _FENCED.fullmatch(call.result)) else call.result
        failed = call.failed or result.endswith(_ADVICE) or bool(_NOT_OFFERED.match(result))
        return replace(call, result=result.removesuffix(_ADVICE), failed=failed)

    def scrub(self, text: str) -> str:
        return _CLOCK.sub(r"\1", text)
