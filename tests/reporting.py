"""Plans and records made by hand, for tests of the gate and the reports."""

from hostgate.core.host import Wanted
from hostgate.core.plan import Cell, Plan, PlannedHost, Revision
from hostgate.core.record import CallEvidence, Condition, RanOn, Record, Shipped, TurnEvidence, Verdict
from hostgate.core.target import Waiver
from hostgate.report.gate import decide

COMMIT = "c0ffee" * 6 + "c0ff"
SHIPPED = Shipped(name="plugin.zip", version="0.3.0", sha256="a" * 64)
RAN_ON = RanOn(host_version="1.0", host_build="stock", model="scripted")

HOSTILE = (
    "MARK <script>window.ran=1</script><img src=x onerror=window.ran=1></pre></details>\"'&amp; ]]> <!-- {{7*7}}\n"
    "::error::planted\n  ::stop-commands::x\r::add-mask::y ##[error]old %0A::warning::z\n"
    "```\n# heading\n| a | b |\n[link](http://example.invalid) ![i](x) **bold** `code` [bold red]rich[/]\n"
    "\x1b[31mred\x1b]0;title\x07\x00\x08\x9b\u202e\uffff END"
)


def make_plan(hosts=("alpha", "beta"), cases=("P1", "P2"), optional=(), **more):
    revision = Revision(commit=COMMIT, name="HEAD", version="0.3.0")
    planned = [
        PlannedHost(
            label=h, driver=h, wanted=Wanted(), optional=h in optional, suites=(), current=revision, previous=None
        )
        for h in hosts
    ]
    cells = [
        Cell(
            id=case,
            suite="suite",
            host=host,
            stage="build" if case == "build" else "cases",
            with_plugin=case != "control",
            reads_all=case == "hygiene",
        )
        for host in hosts
        for case in ("build", "control", *cases)
    ]
    selected = [cell.name for cell in cells if cell.host not in optional]
    fields = {"plugin": "demo", "commit": COMMIT, "inputs": "inputs", "selected": selected, **more}
    return Plan(hosts=planned, cells=cells, rerun=("hostgate", "release-check"), **fields)


def condition(verdict, name="holds", observed="seen"):
    return Condition(name=name, verdict=verdict, expected="it holds", observed=observed)


def record(plan, cell, *conditions, **more):
    """Each condition may be given as a verdict alone."""
    made = [condition(given) if isinstance(given, str) else given for given in conditions]
    fields = {"plan": plan.digest, "ran_on": RAN_ON, "artifact": SHIPPED, "seconds": 0.1, **more}
    return Record(cell=cell, conditions=made, **fields)


def records(plan, differing=None, **more):
    """A pass for each selected cell, but for those in `differing`, which gives their conditions."""
    return [record(plan, name, *(differing or {}).get(name, [Verdict.PASS]), **more) for name in plan.selected]


def report(differing=None, **more):
    plan = make_plan(**more)
    return decide(plan, records(plan, differing))


def waiver(cells, verdict, condition=None, reason="known"):
    return Waiver(cells=cells, verdict=verdict, condition=condition, reason=reason)


def hostile_report(text=HOSTILE):
    """`text` in every place that a plugin, a host or a target file can fill."""
    plan = make_plan(plugin=text, notes=[text], waivers=[waiver("P2/*", "BLOCKED", reason=text)])
    turn = TurnEvidence(
        **dict.fromkeys(("label", "prompt", "injected", "reply", "log", "file"), text),
        completed=True,
        offered=[text],
        added_tools={text: text},
        messages=[("user", text), ("system", text)],
        calls=[CallEvidence(tool=text, arguments=text, result=text)],
    )
    said = [Condition(name=text, verdict=v, expected=text, observed=text) for v in (Verdict.FAIL, Verdict.NOT_RUN)]
    found = records(
        plan,
        {"P1/alpha/default": said, "P2/alpha/default": [condition("BLOCKED", observed=text)]},
        turns=[turn],
        notes=[text],
        ran_on=RanOn(host_version=text, install_method=text, system=text, runtimes={text: text}),
        artifact=Shipped(name=text, version=text, sha256="a" * 64),
    )
    return decide(plan, found, [text])
