import pytest

from hostgate.core.record import Verdict
from hostgate.core.target import Waiver
from hostgate.report.gate import decide
from reporting import make_plan, records


@pytest.mark.parametrize(
    ("after", "earlier", "verdict"),
    [("P1/*", Verdict.PASS, "PASS"), ("P1/*", Verdict.NOT_RUN, "BLOCKED"), ("P9/*", Verdict.PASS, "BLOCKED")],
)
def test_a_later_cell_never_stands_in_for_the_one_that_it_comes_after(after, earlier, verdict):
    plan = make_plan(waivers=[Waiver(cells="P1/*", verdict="NOT RUN", reason="excused")])
    cells = [c.model_copy(update={"after": (after,)}) if c.name == "P2/beta/default" else c for c in plan.cells]
    plan = plan.model_copy(update={"cells": tuple(cells)})
    report = decide(plan, records(plan, {"P1/alpha/default": [earlier]}))
    assert (report.rows[-1].verdict, report.decision) == (verdict, "GO" if verdict == "PASS" else "NO-GO")
