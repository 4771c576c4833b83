"""The baselines against the sample's engine in a fake host. Each step has a broken engine that turns it red."""

import json
import shutil
import subprocess
import uuid
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest

from hostgate.core.errors import BlockedError, PluginError
from hostgate.core.host import Inspection, Outcome
from hostgate.core.record import Verdict
from hostgate.core.turn import Tool, Turn
from hostgate.recorder.serving import Servers
from hostgate.run.worker.checks import Checks
from hostgate.system import process
from hostgate.system.toolbox import Toolbox
from hostgate_corpus import samples
from hostgate_corpus.learning.baselines import CORE, GOVERNANCE, RETRY
from hostgate_corpus.learning.bench import Bench
from hostgate_corpus.learning.config import LearningConfig
from hostgate_corpus.learning.database import Database
from hostgate_corpus.learning.distiller import Distiller
from support import edit

ALL = (CORE, GOVERNANCE, RETRY)


class FakeHost:
    def __init__(self, child, shell):
        self.child, self.shell = child, shell

    def send(self, event, **more):
        self.child.stdin.write(f"{json.dumps({'event': event, **more})}\n".encode())
        self.child.stdin.flush()
        return json.loads(self.child.stdout.readline())

    def execute(self, call):
        done = subprocess.run([self.shell, "-c", call.arguments["command"]], capture_output=True, check=False)
        return replace(call, result=done.stdout.decode(), failed=bool(done.returncode))

    def ask(self, question):
        session = str(uuid.uuid4())
        injected = self.send("onPrompt", prompt=question.prompt, session=session)
        calls = tuple(map(self.execute, question.calls))
        results = [{"role": "tool", "content": call.result, "failed": call.failed} for call in calls]
        self.send("onTurnEnd", session=session, messages=[{"role": "user", "content": question.prompt}, *results])
        unused = dict.fromkeys(("added_tools", "processes", "outside", "leaked_to", "refused", "log", "seconds"), ())
        ran = {"outcome": Outcome(completed=True), "inspection": Inspection(loaded=True, detail=""), "reply": "ok"}
        return Turn(
            "", question, requests=("one",), tools=(Tool("exec"),), injected=injected, calls=calls, **ran, **unused
        )


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    return Toolbox(tmp_path_factory.mktemp("tools"), print).node().programs["node"]


@pytest.fixture
def bench(tmp_path, node):
    with ExitStack() as stack:

        def start(*edits, shell="sh", budget=2, **table):
            engine = shutil.copytree(samples.HERE / "learning/repository/engine", tmp_path / "engine")
            for name, old, new in edits:
                edit(engine / f"{name}.mjs", old, new)
            config = LearningConfig(**{"inspect": "inspect", "wait": 3, **table})
            distiller = Distiller(config.answer)
            url = stack.enter_context(Servers()).serve(distiller.application())
            settings = json.dumps({"distillerUrl": f"{url}/v1/chat/completions", "retries": budget})
            argv = [node, "--no-warnings", Path(__file__).with_name("engine_host.mjs"), engine, settings]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            child = stack.enter_context(process.spawn(argv, env={"HOME": str(tmp_path)}, cwd=tmp_path, **pipes))
            host = FakeHost(child, shell)
            return Bench(config, Database(tmp_path / ".lessonbook/lessons.db", config), distiller, host.ask, host.send)

        yield start


def judged(baseline, bench):
    baseline.judge(bench, check := Checks())
    assert [condition.name for condition in check.conditions] == list(baseline.steps)
    return [condition for condition in check.conditions if condition.verdict is not Verdict.PASS]


def fault(name):
    (change,) = samples.faults("learning")[name].edits
    return Path(change.file).stem, change.old, change.new


AUTO_DRAIN = "drain(settings).catch(error => log(`lessonbook: ${error}`))"
SOUND = {
    "as it is": ([], {}),
    "with a rollback journal and no patience": (
        [("store", "PRAGMA busy_timeout = 5000; PRAGMA journal_mode = WAL;", "")],
        {},
    ),
    "drained by a command": ([("engine", AUTO_DRAIN, "")], {"drain": "drain"}),
    "retrying at once": ([("distil", "retries ?? 2))", "retries ?? 2)); await drain(settings)")], {}),
    "counting the first attempt": ([("distil", "count > retries", "count >= retries")], {}),
    "with a larger budget": ([], {"budget": 4, "retries": 4}),
    "with names of its own": (
        [(name, "distillation_jobs", "queue") for name in ("store", "distil", "engine")]
        + [(name, "lifecycle_state", "phase") for name in ("store", "distil")],
        {"tables": {"jobs": "queue"}, "columns": {"candidates": {"lifecycle_state": "phase"}}},
    ),
}


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_engine_passes_every_baseline_on_one_database(bench, name):
    edits, table = SOUND[name]
    shared = bench(*edits, wait=30, **table)
    assert [judged(baseline, shared) for baseline in ALL] == [[], [], []]


DRAFTS = "SELECT id, task, compact_hint, lifecycle_state AS state FROM experience_candidates WHERE retry_count > 2"
BROKEN = [
    (CORE, "2-record", "outcome_signal=failure", ("engine", "failed ? 'failure' : 'success'", "'failure'")),
    (CORE, "2-record", "no such row", ("engine", "if (!turn) return", "return")),
    (CORE, "3-candidate", "no such row", ("engine", "if (outcome === 'unknown') return", "return")),
    (
        CORE,
        "3-candidate",
        "=distilled",
        ("store", "lifecycle_state TEXT DEFAULT 'pending'", "lifecycle_state TEXT DEFAULT 'distilled'"),
    ),
    (CORE, "4-job", "status=new", ("store", "status TEXT DEFAULT 'pending'", "status TEXT DEFAULT 'new'")),
    (CORE, "5-drained", "never asked", ("engine", AUTO_DRAIN, "")),
    (CORE, "6-distilled", "=pending", ("distil", "lifecycle_state = 'distilled', ", "")),
    (
        CORE,
        "7-node",
        "Last time",
        ("distil", "candidate.node_type, hint,", "candidate.node_type, candidate.compact_hint,"),
    ),
    (CORE, "8-retrieved", "nothing", ("advice", ">= 0.6", "> 1")),
    (RETRY, "1-distiller-fails", "never asked", ("distil", "if (!distillerUrl)", "if (distillerUrl)")),
    (RETRY, "2-retry-count", "status=failed, retry_count=0", ("distil", "state, count, job.id", "state, 0, job.id")),
    (RETRY, "2-retry-count", "retry_count=0", ("distil", "state, count, String", "state, 0, String")),
    (RETRY, "3-failed", "=discarded", ("distil", "count > retries", "count > 0")),
    (RETRY, "4-discarded", "=failed, retry_count=3", fault("32-retries-never-end")),
    (
        RETRY,
        "4-discarded",
        "=failed, retry_count=2",
        ("distil", "IN ('pending', 'failed')", "IN ('pending', 'failed') AND retry_count < 2"),
    ),
    (
        RETRY,
        "4-discarded",
        "status=dead",
        ("distil", "state, count, job.id", "state.replace('discarded', 'dead'), count, job.id"),
    ),
    (RETRY, "5-hidden", "came back", ("distil", "'pending', 'failed')", "'pending', 'failed', 'discarded')")),
    (
        RETRY,
        "5-hidden",
        "inspect lists it",
        ("advice", "() => usable().map", f"() => [...usable(), ...sql('{DRAFTS}')].map"),
    ),
    (
        RETRY,
        "5-hidden",
        "it is injected",
        ("engine", "...nodes.map(node =>", f"...[...nodes, ...sql('{DRAFTS}')].map(node =>"),
        ("engine", "return nodes.length ?", "return true ?"),
    ),
    (RETRY, "5-hidden", "proves nothing", ("advice", "() => usable().map", "() => [].map")),
    (GOVERNANCE, "1-helped-task", "nothing", ("advice", ">= 0.6", "> 1")),
    (GOVERNANCE, "2-helped", "usage_count=0, helped_count=1", ("advice", "usage_count += 1", "usage_count += 0")),
    (GOVERNANCE, "2-helped", "helped_count=2", ("advice", "helped_count += 1", "helped_count += 2")),
    (GOVERNANCE, "3-harmed-task", "outcome_signal=success", ("engine", "failed ? 'failure' : 'success'", "'success'")),
    (GOVERNANCE, "4-harmed", "harmed_count=0", ("advice", ">= 0.1", "> 1")),
    (GOVERNANCE, "5-transitions", "active -> active -> active -> retired", ("advice", "? 'cooling'", "? 'active'")),
    (GOVERNANCE, "5-transitions", "cooling in 3 failed", ("advice", "RETIRE = 3", "RETIRE = 4")),
    (GOVERNANCE, "5-transitions", "still injected", fault("33-retired-still-injected")),
]


@pytest.mark.parametrize("case", BROKEN, ids=lambda case: f"{case[1]} {case[2]}")
def test_a_broken_engine_fails_first_at_its_own_step(bench, case):
    baseline, step, says, *edits = case
    findings = zip(baseline.steps, baseline.findings(bench(*edits)), strict=False)
    first, seen = next((name, seen) for name, (holds, seen) in findings if not holds)  # later steps would only wait
    assert (first, says in seen) == (step, True), seen


def test_a_candidate_that_is_discarded_with_budget_left_fails(bench):
    assert [condition.name for condition in judged(RETRY, bench(retries=5))] == ["4-discarded"]


def test_steps_after_a_task_that_did_not_run_are_not_run(bench):
    verdicts = [condition.verdict for condition in judged(CORE, bench(shell="true"))]
    assert verdicts == [Verdict.FAIL, *[Verdict.NOT_RUN] * 7]


def test_a_host_without_the_tool_is_blocked(bench):
    with pytest.raises(BlockedError, match=r"no tool 'bash'.*one of: exec"):
        judged(CORE, bench(tool="bash"))


def test_governance_needs_a_node_to_govern(bench):
    with pytest.raises(PluginError, match=r"becomes a node.*lifecycle_state=pending"):
        judged(GOVERNANCE, bench(("engine", AUTO_DRAIN, "")))
