"""`report.html`: one file that loads nothing."""

import base64
import hashlib
from collections.abc import Iterator
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from hostgate.core.record import TurnEvidence, Verdict
from hostgate.core.text import printable
from hostgate.report.gate import Report, Row
from hostgate.report.inert import inert
from hostgate.report.matrix import matrix

_PAGE = Path(__file__).with_name("page")
_SIGNS = {Verdict.PASS: "✓", Verdict.FAIL: "✗", Verdict.ERROR: "!", Verdict.BLOCKED: "⊘", Verdict.NOT_RUN: "○"}


def _finalize(value: object) -> Markup:
    """Every value on the page passes through here."""
    return value if isinstance(value, Markup) else Markup(inert(str(escape(printable(str(value))))))


def _stretches(text: str, injected: str, prompt: str) -> list[tuple[str, bool]]:
    """A message in pieces, each with whether the plugin added it."""
    added = {line.strip() for line in injected.splitlines()} - {""}

    def pieces() -> Iterator[tuple[str, bool]]:
        for line in text.splitlines(keepends=True):
            if line.strip() in added:
                yield line, True
            elif prompt and prompt in line and line.replace(prompt, "", 1).strip() in added:
                yield from zip(line.partition(prompt), (True, False, True), strict=True)
            else:
                yield line, False

    return [(piece, marked and bool(piece.strip())) for piece, marked in pieces() if piece]


def _seen(turn: TurnEvidence) -> tuple[list[tuple[str, list[tuple[str, bool]]]], bool]:
    """The system and user messages in pieces, and whether these excerpts hold all that the plugin added."""
    messages = [
        (role, _stretches(text, turn.injected, turn.prompt))
        for role, text in turn.messages
        if role in ("system", "user")
    ]
    marked = "".join(piece for _, pieces in messages for piece, added in pieces if added)
    return messages, all(line.strip() in marked for line in turn.injected.splitlines())


def _turns(rows: list[Row]) -> dict[str, list[tuple[TurnEvidence, int, Row]]]:
    """Each cell's turns, with a number and the first cell that has the turn. Only that one holds its text."""
    first: dict[tuple[str, str], tuple[int, Row]] = {}
    return {
        row.cell.name: [
            (turn, *first.setdefault((row.cell.host, turn.model_dump_json()), (len(first), row)))
            for turn in row.record.turns
        ]
        for row in rows
    }


def _inline(name: str) -> tuple[Markup, str]:
    """A file of the page, and the hash by which the content security policy allows it and nothing else."""
    text = (_PAGE / name).read_text(encoding="utf-8")
    return Markup(text), f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def render(report: Report) -> str:
    environment = Environment(
        loader=FileSystemLoader(_PAGE),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(signs=_SIGNS, seen=_seen)
    groups = {
        "Standing in the way": report.red,
        "Waived": [row for row in report.rows if row.waivers],
        "Passed": [row for row in report.rows if row.verdict is Verdict.PASS],
    }
    (style, style_hash), (script, script_hash) = _inline("style.css"), _inline("script.js")
    return environment.get_template("report.html.jinja").render(
        report=report,
        plan=report.plan,
        grid=matrix(row.cell for row in report.rows),
        rows={row.cell.name: row for row in report.rows},
        groups=groups,
        turns=_turns([row for rows in groups.values() for row in rows]),
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {style_hash}; script-src {script_hash}; base-uri 'none'",
    )
