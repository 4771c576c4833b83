import pytest

from hostgate.core.record import Demand, Verdict
from hostgate.core.target import Waiver
from hostgate.report.gate import decide
from reporting import RAN_ON, make_plan, record

DEMAND = Demand(cells="P2/*", hosts=2, reason="The description changed")
LIVE = RAN_ON.model_copy(update={"model": "live"})


@pytest.mark.parametrize(
    ("hosts", "live_on", "decision"),
    [
        (["a", "b", "c"], [], "NO-GO"),
        (["a", "b", "c"], ["a"], "NO-GO"),
        (["a@1", "a@2", "c"], ["a@1", "a@2"], "NO-GO"),
        (["a", "b", "c"], ["a", "c"], "GO"),
        (["a"], [], "NO-GO"),
        (["a"], ["a"], "GO"),
    ],
)
def test_a_changed_description_needs_a_live_p2_on_two_hosts_whatever_is_waived(hosts, live_on, decision):
    plan = make_plan(hosts, waivers=[Waiver(cells="P2/*", verdict="NOT RUN", reason="no live model")])
    found = [record(plan, name, Verdict.PASS, demands=[DEMAND]) for name in plan.selected if "P2" not in name]
    for host in hosts:
        verdict = Verdict.PASS if host in live_on else Verdict.NOT_RUN
        found.append(record(plan, f"P2/{host}/default", verdict, ran_on=LIVE))
    assert decide(plan, found).decision == decision
