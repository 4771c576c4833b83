import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from hostgate.core.record import Verdict
from hostgate.report.gate import decide
from reporting import SHIPPED, condition, make_plan, record, records, report, waiver

CELL = "P1/alpha/default"


def outcome(decided, **flags):
    return decided.decision, decided.exit_code(**flags)


def test_go_when_every_cell_passes():
    assert outcome(report(), require_go=True) == ("GO", 0)


@pytest.mark.parametrize(("verdict", "code"), [("FAIL", 1), ("BLOCKED", 1), ("NOT RUN", 1), ("ERROR", 3)])
def test_one_cell_that_did_not_pass_is_no_go(verdict, code):
    decided = report({CELL: [verdict]})
    assert outcome(decided) == ("NO-GO", code)
    assert decided.reasons == (f"1 cell is {verdict}.",)


def test_exit_3_is_for_errors_alone():
    assert outcome(report({CELL: ["ERROR"], "P2/beta/default": ["FAIL"]})) == ("NO-GO", 1)
    plan = make_plan()
    assert outcome(decide(plan, records(plan, {CELL: ["ERROR"]}), tag="v9.0")) == ("NO-GO", 1)


@pytest.mark.parametrize(
    ("conditions", "verdict"),
    [([], "ERROR"), (["PASS", "NOT RUN"], "PASS"), (["PASS", "BLOCKED"], "BLOCKED"), (["FAIL", "ERROR"], "ERROR")],
)
def test_a_cell_takes_the_worst_of_its_conditions(conditions, verdict):
    assert {row.cell.name: row.verdict for row in report({CELL: conditions}).rows}[CELL] == verdict


@pytest.mark.parametrize("waived", ["BLOCKED", "NOT RUN"])
@pytest.mark.parametrize("verdict", ["FAIL", "BLOCKED", "NOT RUN", "ERROR"])
def test_a_waiver_excuses_its_one_verdict(waived, verdict):
    decided = report({CELL: [verdict]}, waivers=[waiver("P1/*", waived)])
    assert decided.decision == ("GO" if verdict == waived else "NO-GO")


def test_a_waiver_excuses_only_its_cells():
    assert report({CELL: ["BLOCKED"]}, waivers=[waiver("*/beta/*", "BLOCKED")]).decision == "NO-GO"


@pytest.mark.parametrize(
    ("found", "waived", "decision"),
    [
        ({"a": "FAIL"}, "a", "GO"),
        ({"a": "FAIL"}, "b", "NO-GO"),
        ({"a": "FAIL", "b": "FAIL"}, "a", "NO-GO"),
        ({"a": "FAIL", "b": "FAIL"}, "ab", "GO"),
        ({"a": "FAIL", "b": "BLOCKED"}, "a", "NO-GO"),
        ({"a": "FAIL", "b": "ERROR"}, "ab", "NO-GO"),
    ],
)
def test_a_failure_is_waived_condition_by_condition(found, waived, decision):
    conditions = [condition(verdict, name) for name, verdict in found.items()]
    assert report({CELL: conditions}, waivers=[waiver("*", "FAIL", name) for name in waived]).decision == decision


@pytest.mark.parametrize("bad", [("*", "ERROR"), ("*", "FAIL"), ("*", "BLOCKED", "a"), ("*", "BLOCKED", None, " ")])
def test_a_waiver_for_errors_or_without_its_condition_or_reason_is_refused(bad):
    with pytest.raises(ValidationError):
        waiver(*bad)


def test_a_missing_record_is_an_error_that_no_waiver_excuses():
    plan = make_plan(waivers=[waiver("*", "NOT RUN"), waiver("*", "BLOCKED"), waiver("*", "FAIL", "run")])
    assert outcome(decide(plan, records(plan)[:-1])) == ("NO-GO", 3)


def test_builds_and_controls_alone_are_no_go():
    blocked = {f"{case}/{host}/default": ["BLOCKED"] for case in ("P1", "P2") for host in ("alpha", "beta")}
    decided = report(blocked, waivers=[waiver("*", "BLOCKED")])
    assert outcome(decided) == ("NO-GO", 1)
    assert decided.reasons == ("No cell passed with the plugin on a host.",)


def test_an_empty_selection_is_no_go():
    assert outcome(report(selected=[])) == ("NO-GO", 1)


@pytest.mark.parametrize(
    "less",
    [
        *({"narrowed_by": [flag]} for flag in ("--host", "--only", "upgrade-test")),
        {"dirty": True},
        {"unreleased": True},
        {"selected": [CELL]},
    ],
)
def test_less_than_a_release_check_is_partial_at_best(less):
    assert outcome(report(**less)) == ("PARTIAL", 0)
    assert outcome(report(**less), require_go=True) == ("PARTIAL", 1)
    assert outcome(report({CELL: ["FAIL"]}, **less)) == ("NO-GO", 1)


def test_an_optional_host_is_not_needed_but_its_failure_counts():
    plan = make_plan(optional=["beta"])
    assert decide(plan, records(plan)).decision == "GO"
    assert decide(plan, [*records(plan), record(plan, "P1/beta/default", "FAIL")]).decision == "NO-GO"


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"plan": "other"}, "another commit"),
        ({"artifact": SHIPPED.model_copy(update={"sha256": "b" * 64})}, "different builds"),
    ],
)
def test_a_pass_of_other_inputs_is_an_error(change, says):
    plan = make_plan()
    *rest, last = records(plan)
    decided = decide(plan, [*rest, last.model_copy(update=change)])
    assert outcome(decided) == ("NO-GO", 3)
    assert says in decided.red[0].record.reason


def test_a_record_of_a_cell_that_is_not_planned_is_no_go():
    plan = make_plan()
    decided = decide(plan, [*records(plan), record(plan, "P9/alpha/default", "FAIL")])
    assert decided.decision == "NO-GO"
    assert "P9/alpha/default" in decided.reasons[0]


@pytest.mark.parametrize(
    ("tag", "version", "decision"),
    [
        *((tag, "0.3.0", "GO") for tag in ("v0.3.0", "0.3.0", "plugin-v0.3.0", "@scope/demo-2@0.3.0", "rel/0.3.0")),
        *((tag, "0.3.0", "NO-GO") for tag in ("v0.3.1", "v10.3.0", "v1.0.3.0", "v0.3.0-rc.1", "main", "")),
        ("v1.0.0-rc.1", "1.0.0rc1", "GO"),
        ("v1.0.0-nightly.3", "1.0.0-nightly.3", "GO"),
        ("v1.0.0-nightly.3", "1.0.0-nightly.4", "NO-GO"),
        ("v0.3.0", "", "GO"),
    ],
)
def test_a_tag_must_name_the_version(tag, version, decision):
    plan = make_plan()
    found = records(plan, artifact=SHIPPED.model_copy(update={"version": version}))
    assert decide(plan, found, tag=tag).decision == decision


NAMES = make_plan().selected
# Mostly passes, so that the runs lie near the line between GO and NO-GO.
DIFFERING = st.dictionaries(st.sampled_from(NAMES), st.lists(st.sampled_from(Verdict), max_size=2), max_size=2)
WAIVERS = st.lists(
    st.sampled_from([waiver("P1/*", "BLOCKED"), waiver("*", "NOT RUN"), waiver("*/beta/*", "FAIL", "holds")])
)
COPIES = st.dictionaries(st.sampled_from(NAMES), st.sampled_from([0, 2, 3]), max_size=3)


@given(DIFFERING, WAIVERS, COPIES, st.randoms())
def test_missing_repeated_or_reordered_records_never_make_a_go(differing, waivers, copies, random):
    plan = make_plan(waivers=waivers)
    whole = records(plan, differing)
    disturbed = [found for found in whole for _ in range(copies.get(found.cell, 1))]
    random.shuffle(disturbed)
    if copies:
        assert decide(plan, disturbed).decision == "NO-GO"
    else:
        assert decide(plan, disturbed) == decide(plan, whole)


@given(st.sampled_from(NAMES), st.sampled_from(["FAIL", "BLOCKED", "NOT RUN", "ERROR"]), st.booleans(), st.randoms())
def test_a_second_record_that_passed_never_hides_a_red_one(name, verdict, same_plan, random):
    plan = make_plan()
    found = [*records(plan, {name: [verdict]}), record(plan if same_plan else make_plan(inputs="x"), name, "PASS")]
    random.shuffle(found)
    assert decide(plan, found).decision == "NO-GO"
