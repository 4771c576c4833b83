"""What one cell found. Users keep these files, so a change of shape needs a new `format` and a migration."""

from enum import StrEnum
from typing import Literal

from hostgate.core.model import Model


class Verdict(StrEnum):
    # Worst first. NOT RUN is last because a cell passes on the conditions that its kind of run can show.
    ERROR = "ERROR"
    FAIL = "FAIL"
    BLOCKED = "BLOCKED"
    PASS = "PASS"
    NOT_RUN = "NOT RUN"


class Condition(Model):
    name: str
    verdict: Verdict
    expected: str = ""
    observed: str = ""

    def __str__(self) -> str:
        if not self.expected:
            return self.observed
        return f"{self.name}: expected {self.expected}; observed {self.observed}"


class CallEvidence(Model):
    tool: str
    arguments: str
    result: str


class TurnEvidence(Model):
    """The part of a turn that reports show. `file` holds the whole requests, relative to the output folder."""

    label: str
    prompt: str
    completed: bool
    offered: tuple[str, ...] = ()
    added_tools: dict[str, str] = {}  # name: description
    injected: str = ""
    messages: tuple[tuple[str, str], ...] = ()  # role, text
    calls: tuple[CallEvidence, ...] = ()
    reply: str = ""
    log: str = ""
    seconds: float = 0
    file: str = ""


class RanOn(Model):
    host_version: str = ""
    host_build: str = ""  # stock or patched
    stand_ins: tuple[str, ...] = ()  # whatever took the place of the real thing
    install_method: str = ""
    model: Literal["", "scripted", "live"] = ""
    manual: bool = False
    isolation: str = ""
    system: str = ""
    runtimes: dict[str, str] = {}

    def __str__(self) -> str:
        parts = [self.host_version, self.host_build, *(self.stand_ins or ["real"]), self.model]
        parts.append("manual" if self.manual else "observed")
        return ", ".join(filter(None, parts)) if self.host_version else "no host"


class Shipped(Model):
    """An artifact as reports name it."""

    name: str
    version: str
    sha256: str


class Demand(Model):
    """Something that one cell found makes a GO need more: live passes of other cells, on some number of hosts."""

    cells: str  # a glob
    hosts: int
    reason: str


class Record(Model):
    format: Literal[1] = 1
    cell: str
    plan: str  # the digest of the plan that it belongs to
    fingerprint: str = ""  # of every input; empty where the record must not be reused
    conditions: tuple[Condition, ...]
    ran_on: RanOn = RanOn()
    artifact: Shipped | None = None
    notes: tuple[str, ...] = ()
    demands: tuple[Demand, ...] = ()
    turns: tuple[TurnEvidence, ...] = ()
    seconds: float = 0
    reused: bool = False

    @property
    def verdict(self) -> Verdict:
        seen = {condition.verdict for condition in self.conditions}
        return next((verdict for verdict in Verdict if verdict in seen), Verdict.ERROR)

    @property
    def reason(self) -> str:
        if not self.conditions:
            return "The case checked no condition."
        if self.verdict is Verdict.PASS:
            return ""
        return "\n".join(str(condition) for condition in self.conditions if condition.verdict is self.verdict)


def outcome(verdict: Verdict, reason: str, name: str = "run") -> Condition:
    """The one condition of a cell that did not get as far as its checks."""
    return Condition(name=name, verdict=verdict, observed=reason)
