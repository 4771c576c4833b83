"""From records to a mark, and to the changes on the wire."""

import pytest

from hostgate.cli.bisect.trial import Mark, read_rows
from hostgate.cli.bisect.wire import MAX_LINES, wire_changes
from hostgate.core.plan import Cell
from hostgate.core.record import CallEvidence, Record, TurnEvidence, Verdict, outcome
from hostgate.core.target import Waiver
from hostgate.report.gate import Row


def row(at, spec):
    verdict, _, name = spec.removesuffix("*").partition(":")
    cell = Cell(id=f"P{at}", suite="retrieval", host="hermes")
    record = Record(cell=cell.name, plan="", conditions=(outcome(Verdict(verdict), "why", name or "run"),))
    return Row(cell, record, (Waiver(cells="*", verdict="BLOCKED", reason="known"),) * spec.endswith("*"), "")


@pytest.mark.parametrize(
    ("cells", "mark"),  # a star is a waiver
    [
        (["PASS", "PASS"], Mark.GOOD),
        (["PASS", "FAIL*"], Mark.GOOD),
        (["FAIL*"], Mark.GOOD),
        (["PASS", "NOT RUN*"], Mark.GOOD),
        (["PASS", "FAIL"], Mark.BAD),
        (["ERROR", "FAIL"], Mark.BAD),
        (["PASS", "ERROR"], Mark.SKIP),
        (["PASS", "BLOCKED"], Mark.SKIP),
        (["PASS", "NOT RUN"], Mark.SKIP),
        (["BLOCKED*"], Mark.SKIP),
        (["FAIL:builds", "NOT RUN"], Mark.SKIP),
        ([], Mark.SKIP),
    ],
)
def test_a_commit_is_bad_only_on_a_failure_that_counts(cells, mark):
    assert read_rows("commit", [row(*item) for item in enumerate(cells)], builds_alone=False).mark is mark


def record(*turns):
    plain = {"label": "plugin 1.0, port=1234", "prompt": "", "completed": True, "offered": ("shell",)}
    return Record(cell="", plan="", conditions=(), turns=tuple(TurnEvidence(**plain | turn) for turn in turns))


def test_the_diff_shows_tools_text_and_results_under_their_turn():
    before = record({}, {"label": "second", "injected": "kept\nVireo-CSV-3"})
    calls = (CallEvidence(tool="search", arguments="{}", result="nothing"),)
    after = record({}, {"label": "second", "injected": "kept\nVireo-CSV-4", "offered": ("search",), "calls": calls})
    assert wire_changes(before, after) == [
        "  turn (second)",
        "-   tool offered: shell",
        "+   tool offered: search",
        "-   injected: Vireo-CSV-3",
        "+   injected: Vireo-CSV-4",
        "+   call: search {}",
        "+   result: nothing",
    ]


def test_ports_timing_and_the_control_are_no_change():
    assert not wire_changes(record({"label": "no plugin"}, {}), record({"label": "plugin 1.0, port=99", "seconds": 3}))


def test_a_long_diff_is_cut():
    assert wire_changes(record({}), record({"injected": "line\n" * 500}))[MAX_LINES:] == ["  [441 more lines]"]
