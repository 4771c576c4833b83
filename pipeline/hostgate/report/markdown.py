"""`report.md`."""

import re
from collections.abc import Iterable, Iterator

from hostgate.core.text import for_terminal
from hostgate.report.changes import Comparison
from hostgate.report.gate import Report, Row
from hostgate.report.matrix import matrix

# Inline markup, what GitHub makes a link or an emoji of, and what would start a list or a rule.
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~#!@$]|:(?=\S)|(?<=www)\.|^[-+=]")


def _text(value: object) -> str:
    """One line in which no character is markup."""
    line = _MARKUP.sub(r"\\\g<0>", " ".join(for_terminal(str(value)).split()))
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", line)


def _block(text: str) -> str:
    """Indented code, which has no fence for its content to close."""
    return "\n" + "".join(f"    {line}\n" for line in for_terminal(text).splitlines())


def _list(lines: Iterable[str]) -> str:
    return "".join(f"- {_text(line)}\n" for line in lines)


def _table(head: list[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [list(map(_text, head)), ["---"] * len(head), *(list(map(_text, row)) for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) if len(lines) > 2 else ""


def _section(title: str, *parts: str) -> list[str]:
    return [f"## {title}\n", *filter(None, parts)] if any(parts) else []


def _cause(row: Row, *alike: Row) -> Iterator[str]:
    yield f"### {row.verdict} {_text(row.cell.name)}\n"
    if alike:
        yield f"For the same reason: {_text(', '.join(other.cell.name for other in alike))}\n"
    yield f"Ran on: {_text(row.record.ran_on)}\n"
    for condition in row.record.conditions:
        if condition.verdict is row.verdict:
            if condition.expected:
                yield f"**{_text(condition.name)}**: expected {_text(condition.expected)}. Observed:"
            yield _block(condition.observed)
    if not row.record.conditions:
        yield _block(row.record.reason)
    yield "Rerun:"
    yield _block(row.rerun)


def _causes(report: Report, detailed: int | None) -> Iterator[str]:
    causes = report.causes
    for rows in causes[:detailed]:
        yield from _cause(*rows)
    if detailed is not None and len(causes) > detailed:
        yield f"{len(causes) - detailed} more causes are in report.html.\n"


def _changes(comparison: Comparison) -> list[str]:
    rows = ([c.direction, c.cell, c.before, c.after, "; ".join(c.conditions)] for c in comparison.changes)
    table = _table(["Change", "Cell", "Before", "Now", "Conditions"], rows)
    return _section("What changed", _list([comparison.summary, *comparison.hosts]), table)


def _matrix(report: Report) -> str:
    grid = matrix(row.cell for row in report.rows)
    labels = {row.cell.name: row.label for row in report.rows}
    rows = ([case, *(labels[name] if name else "" for name in names)] for case, names in grid.cases.items())
    return _table(["Case", *grid.hosts], rows)


def _waivers(report: Report) -> Iterator[list[object]]:
    for waiver in report.plan.waivers:
        applied = len(report.waived_by(waiver)) or "unused"
        yield [waiver.cells, waiver.verdict, waiver.condition or "", waiver.reason, applied]


def _ran_on(report: Report) -> Iterator[list[object]]:
    for host, ran_on in report.ran_on:
        runtimes = ", ".join(f"{name} {version}" for name, version in ran_on.runtimes.items())
        yield [host, ran_on, ran_on.install_method, ran_on.isolation, runtimes, ran_on.system]


def _parts(report: Report, detailed: int | None) -> Iterator[str]:
    plan = report.plan
    yield f"# {_text(report.headline)}\n"
    yield _list([*report.reasons, *plan.notes, f"Commit: {plan.commit}"])
    yield from _section("What stands in the way", *_causes(report, detailed))
    if report.comparison:
        yield from _changes(report.comparison)
    yield from _section("Cells", _matrix(report))
    yield from _section("Waivers", _table(["Cells", "Verdict", "Condition", "Reason", "Applied to"], _waivers(report)))
    notes = ([row.cell.name, note] for row in report.rows for note in row.record.notes)
    yield from _section("Notes", _table(["Cell", "Note"], notes))
    yield from _section("Conditions that this run could not show", _table(["Condition", "Why"], report.not_shown))
    artifacts = ([host, shipped.name, shipped.version, shipped.sha256] for host, shipped in report.artifacts.items())
    yield from _section(
        "What it ran on",
        _table(["Host", "Version", "Installed by", "Isolation", "Runtimes", "System"], _ran_on(report)),
        _table(["Host", "Artifact", "Version", "SHA-256"], artifacts),
    )


def render(report: Report, *, detailed: int | None = None) -> str:
    """`detailed` limits how many causes are spelt out."""
    return "\n".join(_parts(report, detailed))
