import json

import pytest

from hostgate.report.gate import decide
from hostgate.run.reporting import compared, read_snapshot, write_reports
from hostgate.run.store import REPORTS, Store
from reporting import RAN_ON, condition, make_plan, records, report, waiver
from support import hostgate

CELL = "P1/alpha/default"


@pytest.fixture
def against(tmp_path):
    def against(old, new):
        write_reports(old, Store(tmp_path))
        return compared(new, read_snapshot(str(tmp_path))).comparison

    return against


def moves(comparison):
    return [(change.direction, change.cell, change.before, change.after) for change in comparison.changes]


def test_equal_runs_have_no_change(against):
    comparison = against(report(), report())
    assert not comparison.changes
    assert comparison.summary.endswith("which was GO: no cell changed.")


@pytest.mark.parametrize("verdict", ["BLOCKED", "NOT RUN"])
def test_a_pass_that_became_waived_is_worse_although_both_runs_are_go(against, verdict):
    new = report({CELL: [verdict]}, waivers=[waiver("*", verdict)])
    assert new.decision == "GO"
    assert moves(against(report(), new)) == [("worse", CELL, "PASS", f"{verdict} (waived)")]


def test_worse_cells_come_first(against):
    comparison = against(report({CELL: ["FAIL"]}), report({"P2/beta/default": ["ERROR"]}))
    assert moves(comparison) == [("worse", "P2/beta/default", "PASS", "ERROR"), ("better", CELL, "FAIL", "PASS")]


def test_cells_that_came_or_went_are_changes(against):
    comparison = against(report(hosts=["alpha"]), report(hosts=["alpha"], cases=("P1", "P3")))
    assert moves(comparison) == [
        ("changed", "P3/alpha/default", "not in the run", "PASS"),
        ("changed", "P2/alpha/default", "PASS", "not in the run"),
    ]


def test_a_condition_that_is_no_longer_shown_is_a_change(against):
    old, new = (report({CELL: ["PASS", condition(verdict, "uses")]}) for verdict in ("PASS", "NOT RUN"))
    (change,) = against(old, new).changes
    assert (change.direction, change.conditions) == ("worse", ("uses: PASS to NOT RUN",))


def test_another_host_version_is_named(against):
    plan = make_plan(hosts=["alpha"])
    new = decide(plan, records(plan, ran_on=RAN_ON.model_copy(update={"host_version": "2.0"})))
    assert against(report(), new).hosts == ("alpha: 1.0 to 2.0",)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_resaved_report_with_later_keys_opens(tmp_path, encoding):
    write_reports(report(), Store(tmp_path))
    data = {**json.loads((tmp_path / "report.json").read_bytes()), "later": 1}
    (tmp_path / "saved.json").write_text(json.dumps(data, indent=2), encoding=encoding, newline="\r\n")
    assert read_snapshot(str(tmp_path / "saved.json")) == read_snapshot(str(tmp_path))


@pytest.fixture
def folder(tmp_path):
    """The records of a run with a failure, under the reports of an earlier one without."""
    plan, store = make_plan(), Store(tmp_path / "out")
    store.begin(plan)
    for found in records(plan, {CELL: ["FAIL"]}):
        store.write(found)
    write_reports(report(), store)
    return store.folder


def test_the_change_is_on_the_terminal_and_in_every_report(folder):
    ran = hostgate("report", "--against", folder, out=folder)
    assert ran.code == 1, ran
    assert f"worse   {CELL}: PASS to FAIL" in ran.stdout
    assert ran.report["against"]["changes"][0]["cell"] == CELL
    for name in REPORTS:
        assert "which was GO: 1 worse" in (folder / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(("name", "says"), [("absent", "cannot read"), ("plan.json", "not a hostgate report")])
def test_a_bad_comparison_is_refused_and_the_reports_stay(folder, name, says):
    ran = hostgate("report", "--against", folder / name, out=folder)
    assert ran.code == 2
    assert says in ran.stderr
    assert ran.report["decision"] == "GO"
