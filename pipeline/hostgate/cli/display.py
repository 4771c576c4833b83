"""The matrix in the terminal: live while cells run, then with the decision."""

import textwrap
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from rich import box
from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from hostgate.cli.terminal import Telling, say, show
from hostgate.core.plan import Cell
from hostgate.core.record import Record, Verdict
from hostgate.core.text import excerpt, for_terminal
from hostgate.report.changes import Comparison
from hostgate.report.gate import Report
from hostgate.report.matrix import matrix
from hostgate.run.progress import Progress

_STYLES = {Verdict.PASS: "green", Verdict.FAIL: "bold red", Verdict.ERROR: "bold magenta"}
_MAX_DETAILED = 20


def _mark(record: Record, *, waived: bool = False) -> Text:
    suffix = "*" * waived + "+" * record.reused + "^" * record.ran_on.manual
    return Text(record.verdict + suffix, "dim" if waived else _STYLES.get(record.verdict, "yellow"))


def _table(cells: list[Cell], marks: Mapping[str, Text]) -> Table:
    grid = matrix(cells)
    table = Table("", *grid.hosts, box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1), show_edge=False)
    for case, names in grid.cases.items():
        table.add_row(Text(for_terminal(case)), *(marks.get(name, "·") if name else "" for name in names))
    return table


class _Lines(Telling):
    """For logs and pipes."""

    def __init__(self) -> None:
        self._lock = threading.Lock()

    def status(self, host: str, doing: str) -> None:
        with self._lock:
            if doing.startswith("installing"):
                say(f"{host}: {doing}")

    def record(self, record: Record) -> None:
        with self._lock:
            say(f"{record.verdict:8}{record.cell} ({'reused' if record.reused else f'{record.seconds:.1f} s'})")


class _LiveMatrix(Telling):
    def __init__(self, cells: list[Cell]) -> None:
        self._cells = cells
        self._marks: dict[str, Text] = {}
        self._doing: dict[str, str] = {}
        self.live = Live(self, console=Console(stderr=True), transient=True, auto_refresh=False)

    def status(self, host: str, doing: str) -> None:
        self._doing[host] = doing
        self.live.refresh()

    def record(self, record: Record) -> None:
        self._marks[record.cell] = _mark(record)
        self.live.refresh()

    def __rich__(self) -> Group:
        doing = [f"{host}: {doing}" for host, doing in list(self._doing.items()) if doing]
        head = Text("; ".join([f"{len(self._marks)} of {len(self._cells)} cells", *doing]))
        return Group(head, _table(self._cells, self._marks))


@contextmanager
def watching(cells: list[Cell]) -> Iterator[Progress]:
    if Console(stderr=True).is_interactive:
        progress = _LiveMatrix(cells)
        with progress.live:
            yield progress
    else:
        yield _Lines()


def _show_changes(comparison: Comparison) -> None:
    show("\n".join(["", comparison.summary, *comparison.hosts]))
    for change in comparison.changes:
        conditions = f" ({'; '.join(change.conditions)})" if change.conditions else ""
        show(f"  {change.direction:8}{change.cell}: {change.before} to {change.after}{conditions}")


def _show_cells(report: Report) -> None:
    marks = {row.cell.name: _mark(row.record, waived=bool(row.waivers)) for row in report.rows}
    console = Console()
    if not console.is_terminal:
        console.width = 200
    console.print(_table([row.cell for row in report.rows], marks))
    if any(row.record.reused for row in report.rows):
        show("+ reused from an earlier run with the same inputs")
    if any(row.record.ran_on.manual for row in report.rows):
        show("^ recorded by hand, not observed by hostgate")
    for waiver in report.plan.waivers:
        used = len(report.waived_by(waiver))
        show(f"* {waiver.cells} {waiver.verdict} waived ({used or 'unused'}): {waiver.reason}")
    for note in (*report.plan.notes, *(f"{r.cell.name}: {note}" for r in report.rows for note in r.record.notes)):
        show(note)
    for row, *alike in report.causes[:_MAX_DETAILED]:
        show(
            f"\n{row.verdict} {row.cell.name}"
            + (f" and {len(alike)} more" if alike else "")
            + f" ({row.record.ran_on})"
        )
        show(textwrap.indent(f"{excerpt(row.record.reason, 2500)}\nRerun: {row.rerun}", "    "))
    if (more := len(report.causes) - _MAX_DETAILED) > 0:
        show(f"\n{more} more causes are in the reports.")


def show_stage(report: Report) -> None:
    """A stage's cells, with no decision: that needs every stage."""
    _show_cells(report)
    counts = ", ".join(f"{count} {verdict}" for verdict, count in report.counts.items() if count)
    show(f"\nThis stage {'failed' if report.red else 'passed'}: {counts}. `hostgate report` decides on the release.")


def show_report(report: Report, folder: Path | None) -> None:
    _show_cells(report)
    if report.comparison:
        _show_changes(report.comparison)
    show()
    if folder:
        show(f"Reports: {folder}")
    show(" ".join(report.reasons))
    show(report.headline)
