"""The decision."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from fnmatch import fnmatchcase
from shlex import join

from hostgate.core.after import held_back
from hostgate.core.errors import Exit
from hostgate.core.plan import ONE_STAGE, Cell, Plan
from hostgate.core.record import RanOn, Record, Shipped, Verdict, outcome
from hostgate.core.target import Waiver
from hostgate.report.changes import Comparison
from hostgate.report.demands import unmet
from hostgate.report.tag import tag_problems


class Decision(StrEnum):
    GO = "GO"
    PARTIAL = "PARTIAL"
    NO_GO = "NO-GO"


@dataclass(frozen=True)
class Row:
    cell: Cell
    record: Record
    waivers: tuple[Waiver, ...]  # empty unless they excuse the whole cell
    rerun: str

    @property
    def verdict(self) -> Verdict:
        return self.record.verdict

    @property
    def red(self) -> bool:
        return self.verdict is not Verdict.PASS and not self.waivers

    @property
    def marks(self) -> list[str]:
        """What a reader must know before trusting the verdict."""
        marks = {"waived": self.waivers, "reused": self.record.reused, "manual": self.record.ran_on.manual}
        return [mark for mark, holds in marks.items() if holds]

    @property
    def label(self) -> str:
        return f"{self.verdict} ({', '.join(self.marks)})" if self.marks else str(self.verdict)


@dataclass(frozen=True)
class Report:
    plan: Plan
    rows: tuple[Row, ...]
    decision: Decision
    reasons: tuple[str, ...]
    problems: tuple[str, ...] = ()  # those of the reasons that are faults of the run as a whole
    comparison: Comparison | None = None

    @property
    def red(self) -> list[Row]:
        """The rows that stand in the way, failures first."""
        return sorted((row for row in self.rows if row.red), key=lambda row: row.verdict is not Verdict.FAIL)

    @property
    def causes(self) -> list[list[Row]]:
        """The red rows in groups: one broken install or host fails many cells for one reason."""
        groups: dict[tuple[str, Verdict, str], list[Row]] = defaultdict(list)
        for row in self.red:
            groups[row.cell.host, row.verdict, row.record.reason].append(row)
        return list(groups.values())

    @property
    def not_shown(self) -> list[tuple[str, str]]:
        """Each condition that did not run, and why."""
        conditions = (c for row in self.rows for c in row.record.conditions if c.verdict is Verdict.NOT_RUN)
        return list(dict.fromkeys((c.expected, c.observed) for c in conditions if c.expected))

    @property
    def ran_on(self) -> list[tuple[str, RanOn]]:
        """Each host, once for each way in which it was run."""
        found: list[tuple[str, RanOn]] = []
        for row in self.rows:
            if row.record.ran_on.host_version and (pair := (row.cell.host, row.record.ran_on)) not in found:
                found.append(pair)
        return found

    @property
    def counts(self) -> dict[str, int]:
        counted = Counter(row.verdict for row in self.rows)
        return {str(verdict): counted[verdict] for verdict in Verdict}

    @property
    def caveat(self) -> str:
        return "" if self.plan.live else "The model was scripted, so model behaviour was not tested."

    @property
    def headline(self) -> str:
        return f"{self.decision}: {self.plan.plugin} at {self.plan.commit[:12]}. {self.caveat}".strip()

    @property
    def artifacts(self) -> dict[str, Shipped]:
        return _artifacts(self.rows)

    def waived_by(self, waiver: Waiver) -> list[str]:
        return [row.cell.name for row in self.rows if waiver in row.waivers]

    def exit_code(self, *, require_go: bool = False) -> Exit:
        if self.decision is Decision.NO_GO:
            only_errors = self.red and not self.problems and all(row.verdict is Verdict.ERROR for row in self.red)
            return Exit.ERROR if only_errors else Exit.NO_GO
        return Exit.NO_GO if require_go and self.decision is not Decision.GO else Exit.OK


def _artifacts(rows: Iterable[Row]) -> dict[str, Shipped]:
    return {row.cell.host: row.record.artifact for row in rows if row.record.artifact}


def _waivers(waivers: Sequence[Waiver], record: Record) -> tuple[Waiver, ...]:
    fitting = [w for w in waivers if w.verdict == record.verdict and fnmatchcase(record.cell, w.cells)]
    if record.verdict is not Verdict.FAIL:
        return tuple(fitting[:1])
    failed = {condition.name for condition in record.conditions if condition.verdict is Verdict.FAIL}
    blocked = any(condition.verdict is Verdict.BLOCKED for condition in record.conditions)
    used = tuple(waiver for waiver in fitting if waiver.condition in failed)
    return used if failed == {waiver.condition for waiver in used} and not blocked else ()


def _doubt(plan: Plan, found: list[Record], hashes: set[str]) -> str:
    if not found:
        return "No record: the cell never finished, or its shard is missing or corrupt."
    if any(record.plan != plan.digest for record in found):
        return "A record comes from another commit, target file, set of flags or version of hostgate."
    if len(found) > 1:
        return f"{len(found)} records: the cell is in more than one shard."
    if len(hashes) > 1:
        return "This host's cells ran on different builds of the artifact. Build once, and test those bytes."
    return ""


def _rows(plan: Plan, records: Iterable[Record]) -> list[Row]:
    by_cell: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        by_cell[record.cell].append(record)
    # A record that nobody asked for still counts: it may be a failure.
    selected = set(plan.selected)
    cells = [cell for cell in plan.cells if cell.name in selected or cell.name in by_cell]
    hashes: dict[str, set[str]] = defaultdict(set)
    for cell in cells:
        hashes[cell.host] |= {r.artifact.sha256 for r in by_cell[cell.name] if r.artifact and r.plan == plan.digest}

    def passed(name: str) -> bool:
        return [record.verdict for record in by_cell[name]] == [Verdict.PASS]

    rows = []
    for cell in cells:
        if doubt := _doubt(plan, by_cell[cell.name], hashes[cell.host]):
            record = Record(cell=cell.name, plan=plan.digest, conditions=(outcome(Verdict.ERROR, doubt),))
        else:
            (record,) = by_cell[cell.name]
        # One stage cannot know how other hosts did.
        if (
            record.verdict is Verdict.PASS
            and ONE_STAGE not in plan.narrowed_by
            and (held := held_back(plan, cell, passed))
        ):
            record = record.model_copy(update={"conditions": (*record.conditions, held)})
        rows.append(Row(cell, record, _waivers(plan.waivers, record), join([*plan.rerun, "--only", cell.name])))
    return rows


def _objections(rows: list[Row], whole: bool) -> list[str]:
    counted = Counter(row.verdict for row in rows if row.red)
    if counted:
        return [f"{counted[v]} {'cell is' if counted[v] == 1 else 'cells are'} {v}." for v in Verdict if counted[v]]
    proving = [row for row in rows if row.cell.on_host and row.cell.with_plugin]
    # A selection of static checks or controls alone can be PARTIAL, but a release needs the plugin on a host.
    if not any(row.verdict is Verdict.PASS for row in (proving if proving or whole else rows)):
        return ["No cell passed with the plugin on a host."]
    return []


def decide(plan: Plan, records: Iterable[Record], problems: Sequence[str] = (), *, tag: str | None = None) -> Report:
    """`problems` are faults of the run as a whole, such as a shard of another plan. Each one means NO-GO."""
    records = list(records)
    rows = _rows(plan, records)
    if strays := sorted({record.cell for record in records} - {cell.name for cell in plan.cells}):
        problems = [*problems, f"The plan has no cell for {len(strays)} of the records, such as {strays[0]}."]
    if tag is not None:
        problems = [*problems, *tag_problems(tag, _artifacts(rows))]
    left_out = plan.required() - {row.cell.name for row in rows}
    limits = [f"It was run with {flag}, which is less than a release check." for flag in plan.narrowed_by]
    if left_out:
        limits.append(f"It left out {len(left_out)} of the {len(plan.required())} cells of the whole plan.")
    if plan.dirty or plan.unreleased:
        limits.append("It tested uncommitted work (--dirty)." if plan.dirty else "It was run with --unreleased.")
    if limits:  # a narrower run may not have the cells that would meet them
        limits += unmet([row.record for row in rows])
    else:
        problems = [*problems, *unmet([row.record for row in rows])]
    if objections := [*problems, *_objections(rows, whole=not limits)]:
        return Report(plan, tuple(rows), Decision.NO_GO, tuple(objections), tuple(problems))
    waived = sum(bool(row.waivers) for row in rows)
    summary = f"{len(rows) - waived} passed and {waived} waived."
    return Report(plan, tuple(rows), Decision.PARTIAL if limits else Decision.GO, (summary, *limits))


def refused(report: Report, problems: Sequence[str]) -> Report:
    """A passing report, turned into NO-GO by problems that were found after the decision."""
    return replace(report, decision=Decision.NO_GO, reasons=tuple(problems), problems=tuple(problems))
