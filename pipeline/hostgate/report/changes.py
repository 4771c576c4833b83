"""What differs between two runs, as their `report.json` files tell it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field

from hostgate.core.record import Verdict

ABSENT = "not in the run"


# These ignore keys that they do not know, so a report of a later hostgate opens too.
class _Condition(BaseModel):
    name: str
    verdict: Verdict


class _RanOn(BaseModel):
    host_version: str = ""


class _Cell(BaseModel):
    id: str
    verdict: Verdict
    waived: bool = False
    host: str = ""
    conditions: tuple[_Condition, ...] = ()
    ran_on: _RanOn = _RanOn()

    @property
    def label(self) -> str:
        return f"{self.verdict} (waived)" if self.waived else str(self.verdict)

    @property
    def standing(self) -> int:
        return 2 if self.verdict is Verdict.PASS else int(self.waived)

    def verdict_of(self, name: str) -> str:
        seen = {condition.verdict for condition in self.conditions if condition.name == name}
        return next((verdict for verdict in Verdict if verdict in seen), "not checked")


class Snapshot(BaseModel):
    schema_: Literal[1] = Field(alias="schema")
    decision: str
    plugin: str = ""
    commit: str = ""
    cells: tuple[_Cell, ...]

    @property
    def versions(self) -> dict[str, str]:
        return {cell.host: cell.ran_on.host_version for cell in self.cells if cell.ran_on.host_version}


Direction = Literal["worse", "changed", "better"]
_ORDER: tuple[Direction, ...] = ("worse", "changed", "better")


@dataclass(frozen=True)
class Change:
    cell: str
    direction: Direction
    before: str
    after: str
    conditions: tuple[str, ...] = ()  # such as "loaded: PASS to FAIL"


@dataclass(frozen=True)
class Comparison:
    commit: str  # of the other run
    decision: str  # of the other run
    summary: str
    hosts: tuple[str, ...]  # such as "hermes: 1.0 to 1.1"
    changes: tuple[Change, ...]


def _change(old: _Cell, new: _Cell) -> Change | None:
    names = dict.fromkeys(condition.name for cell in (old, new) for condition in cell.conditions)
    moved = [(n, was, now) for n in names if (was := old.verdict_of(n)) != (now := new.verdict_of(n))]
    if old.label == new.label and not moved:
        return None
    direction: Direction = "better" if new.standing > old.standing else "changed"
    lost = any(was == Verdict.PASS for _, was, _ in moved)
    if new.standing < old.standing or (new.standing == old.standing and lost):
        direction = "worse"
    if old.label != new.label:  # a cell that stopped early lacks all its later conditions, which is no news
        moved = [item for item in moved if "not checked" not in item[1:]]
    return Change(new.id, direction, old.label, new.label, tuple(f"{n}: {was} to {now}" for n, was, now in moved))


def _changes(old: Snapshot, new: Snapshot) -> Iterator[Change | None]:
    before = {cell.id: cell for cell in old.cells}
    for cell in new.cells:
        if was := before.pop(cell.id, None):
            yield _change(was, cell)
        else:
            yield Change(cell.id, "changed" if cell.standing else "worse", ABSENT, cell.label)
    yield from (Change(cell.id, "changed", cell.label, ABSENT) for cell in before.values())


def compare(old: Snapshot, new: Snapshot) -> Comparison:
    changes = sorted(filter(None, _changes(old, new)), key=lambda change: _ORDER.index(change.direction))
    counts = {direction: sum(change.direction == direction for change in changes) for direction in _ORDER}
    counted = ", ".join(f"{count} {direction}" for direction, count in counts.items() if count)
    summary = f"Against {old.plugin} at {old.commit[:12]}, which was {old.decision}: {counted or 'no cell changed'}."
    was = old.versions
    hosts = tuple(f"{host}: {was[host]} to {now}" for host, now in new.versions.items() if was.get(host, now) != now)
    return Comparison(old.commit, old.decision, summary, hosts, tuple(changes))
