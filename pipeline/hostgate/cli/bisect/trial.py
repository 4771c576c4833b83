"""What one run says about one commit or host version."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from hostgate.core.record import Verdict
from hostgate.report.gate import Row


class Mark(StrEnum):
    # In order of weight: one failure makes a commit bad, whatever else could not be judged.
    BAD = "bad"
    SKIP = "skip"
    GOOD = "good"


@dataclass(frozen=True)
class Reading:
    mark: Mark | None  # None for a cell that is excused from running
    reason: str = ""
    inputs: str = ""  # the record's fingerprint, if it has one
    error: bool = False  # hostgate, the machine or the bare host broke
    reused: bool = False


@dataclass(frozen=True)
class Trial:
    subject: str  # a commit or a host version
    cells: dict[str, Reading]
    empty_because: str = "it has none of the chosen cells"

    @property
    def mark(self) -> Mark:
        return next((mark for mark in Mark if self.marked(mark)), Mark.SKIP)

    @property
    def reason(self) -> str:
        """The first cell that decides the mark, and what it found."""
        names = self.marked(self.mark) or list(self.cells)
        return f"{names[0]}: {self.cells[names[0]].reason}" if names else self.empty_because

    @property
    def reused(self) -> bool:
        return bool(self.cells) and all(reading.reused for reading in self.cells.values())

    def marked(self, mark: Mark) -> list[str]:
        return [name for name, reading in self.cells.items() if reading.mark is mark]

    def only(self, names: Collection[str]) -> "Trial":
        return replace(self, cells={name: reading for name, reading in self.cells.items() if name in names})


def _mark(row: Row, *, builds_alone: bool) -> Mark | None:
    if not row.red:
        return Mark.GOOD if row.verdict in (Verdict.PASS, Verdict.FAIL) else None
    if row.verdict is not Verdict.FAIL:
        return Mark.SKIP
    unbuilt = any(c.name == "builds" and c.verdict is Verdict.FAIL for c in row.record.conditions)
    return Mark.SKIP if unbuilt and not builds_alone else Mark.BAD


def read_rows(subject: str, rows: Sequence[Row], *, builds_alone: bool) -> Trial:
    """A broken build hides the fault that is sought, unless the build cells alone were chosen."""
    cells = {
        row.cell.name: Reading(
            mark=_mark(row, builds_alone=builds_alone),
            reason=f"{row.label} {row.record.reason}".strip(),
            inputs=row.record.fingerprint,
            error=row.verdict is Verdict.ERROR,
            reused=row.record.reused,
        )
        for row in rows
    }
    return Trial(subject, cells)
