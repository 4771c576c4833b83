"""`report.md`."""

import re
from collections.abc import Iterable, Iterator

from hostgate.core.record import Verdict
from hostgate.core.text import printable
from hostgate.report.gate import Report, Row
from hostgate.report.matrix import matrix


def _text(value: object) -> str:
    """One line in which no character is markup."""
    line = " ".join(printable(str(value)).split())
    return re.sub(r"[\\`*_\[\]<>|&~#!@$]|:(?=[:/])", lambda match: f"\\{match[0]}", line)


def _block(text: str) -> str:
    """Indented code, which has no fence for its content to close."""
    return "\n" + "".join(f"    {line}\n" for line in printable(text).splitlines())


def _table(head: list[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [list(map(_text, head)), ["---"] * len(head), *(list(map(_text, row)) for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _red(row: Row) -> Iterator[str]:
    yield f"### {row.verdict} {_text(row.cell.name)}\n"
    yield f"Ran on: {_text(row.record.ran_on)}\n"
    for condition in row.record.conditions:
        if condition.verdict is row.verdict and condition.expected:
            yield f"**{_text(condition.name)}**: expected {_text(condition.expected)}. Observed:"
            yield _block(condition.observed)
        elif condition.verdict is row.verdict:
            yield _block(condition.observed)
    yield "Rerun:"
    yield _block(row.rerun)


def _ran_on(report: Report) -> Iterator[list[object]]:
    for host, ran_on in dict.fromkeys(
        (row.cell.host, row.record.ran_on.model_dump_json()) for row in report.rows if row.record.ran_on.host_version
    ):
        found = next(r.record.ran_on for r in report.rows if r.record.ran_on.model_dump_json() == ran_on)
        runtimes = ", ".join(f"{name} {version}" for name, version in found.runtimes.items())
        yield [host, found, found.install_method, found.isolation, runtimes, found.system]


def _parts(report: Report) -> Iterator[str]:
    plan, rows = report.plan, {row.cell.name: row for row in report.rows}
    yield f"# {_text(report.headline)}\n"
    yield "".join(f"- {_text(line)}\n" for line in (*report.reasons, *plan.notes, f"Commit: {plan.commit}"))
    if report.red:
        yield "## What stands in the way\n"
        yield from (part for row in report.red for part in _red(row))
    grid = matrix(row.cell for row in report.rows)
    labels = {name: row.label + (" (reused)" if row.record.reused else "") for name, row in rows.items()}
    yield "## Cells\n"
    yield _table(
        ["Case", *grid.hosts], ([case, *(labels[n] if n else "" for n in names)] for case, names in grid.cases.items())
    )
    if notes := [(row.cell.name, note) for row in report.rows for note in row.record.notes]:
        yield "## Notes\n"
        yield _table(["Cell", "Note"], notes)
    untested = (c for row in report.rows for c in row.record.conditions if c.verdict is Verdict.NOT_RUN and c.expected)
    if unseen := dict.fromkeys((condition.expected, condition.observed) for condition in untested):
        yield "## Conditions that this run could not show\n"
        yield _table(["Condition", "Why"], unseen)
    if plan.waivers:
        yield "## Waivers\n"
        yield _table(
            ["Cells", "Verdict", "Condition", "Reason", "Applied to"],
            (
                [w.cells, w.verdict, w.condition or "", w.reason, len(report.waived_by(w)) or "unused"]
                for w in plan.waivers
            ),
        )
    yield "## What it ran on\n"
    yield _table(["Host", "Version", "Installed by", "Isolation", "Runtimes", "System"], _ran_on(report))
    yield _table(
        ["Host", "Artifact", "Version", "SHA-256"],
        ([host, shipped.name, shipped.version, shipped.sha256] for host, shipped in report.artifacts.items()),
    )


def render(report: Report) -> str:
    return "\n".join(_parts(report))
