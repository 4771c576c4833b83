"""The three baselines. Each yields one finding a step, and returns early if the next step has nothing to stand on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby

from hostgate.core.model import Json
from hostgate.core.text import excerpt
from hostgate.core.turn import Question, Turn
from hostgate.run.worker.checks import Checks
from hostgate.system.process import wait_until
from hostgate_corpus.learning.bench import WAITING, Bench, Task
from hostgate_corpus.learning.distiller import UNUSABLE

Finding = tuple[object, str]  # whether the step holds, and what was seen


def _injected(task: Task, turn: Turn) -> Finding:
    return task.token in turn.injected, f"injected: {excerpt(turn.injected) or turn.doubt or 'nothing'}"


def _core(bench: Bench) -> Iterator[Finding]:
    task, describe = Task("Build the orchard invoice exporter"), bench.database.describe
    bench.distiller.hold()
    attempt = bench.attempt(task, succeeds=True)
    yield not attempt.trouble, attempt.trouble or f"{bench.config.tool} ran the command"
    if attempt.trouble:
        return
    record, seen = bench.record(attempt)
    yield record, seen
    if not record:
        return
    _, candidate = bench.wait("candidates", source_record_id=record["record_id"])
    yield candidate.get("lifecycle_state") == "pending", describe("candidates", candidate)
    if not candidate:
        return
    key = candidate["id"]
    _, job = bench.wait("jobs", candidate_id=key)
    yield job.get("status") in WAITING, describe("jobs", job)

    bench.distiller.answer(task.hint)
    bench.drain()
    done, job = bench.wait("jobs", lambda row: row["status"] == "succeeded", candidate_id=key)
    asked = any(task.token in reply for reply in bench.distiller.sent)
    yield done and asked, describe("jobs", job) + ("" if asked else "; the distiller was never asked")
    distilled, candidate = bench.wait("candidates", lambda row: row["lifecycle_state"] == "distilled", id=key)
    yield distilled, describe("candidates", candidate)
    there, node = bench.wait(
        "nodes", lambda row: task.token in str(row["compact_hint"]), id=candidate.get("distilled_node_id")
    )
    yield there, describe("nodes", node)
    bench.distiller.answer()
    yield _injected(task, bench.ask(Question(f"{task.prompt} Once more.")))


def _failed_again(bench: Bench, key: object, before: Json) -> tuple[bool, Json, Json]:
    """Whether the count rises on both rows, and the candidate and the job after that."""

    def rose(row: Json) -> bool:
        return bool((row["retry_count"] or 0) > (before.get("retry_count") or 0))

    on_candidate, candidate = bench.wait("candidates", rose, id=key)
    on_job, job = bench.wait("jobs", lambda row: rose(row) or not on_candidate, candidate_id=key)
    return on_candidate and on_job, candidate, job


def _hidden(bench: Bench, task: Task, discarded: Json) -> Finding:
    # Learning something else works the queue with a healthy distiller, and gives `inspect` something to list.
    other = Task("Refactor my glacier ticket parser")
    node = bench.learn(other)
    listed, turn = bench.run(bench.config.inspect), bench.ask(Question(task.prompt))
    now = bench.database.row("candidates", id=discarded["id"])
    draft = [str(discarded["compact_hint"])] if discarded.get("compact_hint") else []
    # A number as an id would be found anywhere.
    traces = [*draft, *([discarded["id"]] if isinstance(discarded["id"], str) else [])]
    if now and (now["lifecycle_state"] != "discarded" or now["distilled_node_id"]):
        return False, f"it came back: {bench.database.describe('candidates', now)}"
    if any(trace in listed for trace in traces):
        return False, f"inspect lists it: {excerpt(listed)}"
    if any(trace in turn.injected for trace in (*traces, task.name)):
        return False, f"it is injected: {excerpt(turn.injected)}"
    if other.token not in listed and not (isinstance(node["id"], str) and node["id"] in listed):
        return False, f"inspect does not list an active node either, so it proves nothing: {excerpt(listed)}"
    return not turn.doubt, turn.doubt or "inspect lists an active node but not this, and its task gets none of it"


def _retry(bench: Bench) -> Iterator[Finding]:
    task, distiller, describe = Task("Test our lantern schema migration"), bench.distiller, bench.database.describe
    budget, failures = bench.config.retries, distiller.sent.count(UNUSABLE)
    distiller.fail_once_then_hold()  # so that a plugin that retries at once cannot rush past `failed`
    key = bench.candidate(task)["id"]
    bench.drain()
    asked = wait_until(lambda: distiller.sent.count(UNUSABLE) > failures, bench.config.wait)
    yield asked, "it answered with text that is not JSON" if asked else "the distiller was never asked"
    if not asked:
        return
    rose, candidate, job = _failed_again(bench, key, {})
    yield rose, f"{describe('candidates', candidate)}; {describe('jobs', job)}"
    failed, candidate = bench.wait("candidates", lambda row: row["lifecycle_state"] == "failed", id=key)
    yield failed, describe("candidates", candidate)

    distiller.fail()
    while rose and candidate.get("lifecycle_state") != "discarded" and (candidate.get("retry_count") or 0) <= budget:
        bench.drain_again()
        rose, candidate, job = _failed_again(bench, key, candidate)
        rose = rose and bool(candidate)
    discarded, candidate = bench.wait("candidates", lambda row: row["lifecycle_state"] == "discarded", id=key)
    ended, job = bench.wait("jobs", lambda row: row["status"] == "discarded" or not discarded, candidate_id=key)
    # Plugins differ on whether the first attempt counts against the budget.
    on_time = candidate.get("retry_count") in (budget, budget + 1)
    seen = f"with a budget of {budget}, {describe('candidates', candidate)}; {describe('jobs', job)}"
    yield discarded and ended and on_time, seen
    if discarded:
        yield _hidden(bench, task, candidate)


def _follow_up(bench: Bench, task: Task, *, succeeds: bool) -> Finding:
    attempt = bench.attempt(task, succeeds=succeeds)
    injected, text = _injected(task, attempt.turn)
    if attempt.trouble or not injected:
        return False, attempt.trouble or text
    record, seen = bench.record(attempt)
    return record, f"{text}; {seen}"


def _counted(bench: Bench, before: Json, **added: int) -> Finding:
    wanted = {name: (before[name] or 0) + more for name, more in added.items()}
    holds, node = bench.wait("nodes", lambda row: all((row[n] or 0) == wanted[n] for n in wanted), id=before["id"])
    were = ", ".join(f"{name}={before[name]}" for name in added)
    return holds, f"{bench.database.describe('nodes', node)}; before: {were}"


def _retires(bench: Bench) -> Finding:
    task = Task("Debug that harbour thumbnail cache")  # a node of its own, as one that has helped may never retire
    node = bench.learn(task)
    states = [node["state"]]
    while node["state"] != "retired" and len(states) <= bench.config.harms_to_retire:
        holds, seen = _follow_up(bench, task, succeeds=False)
        if holds:
            holds, seen = _counted(bench, node, harmed_count=1)
        if not holds:
            return False, f"{' -> '.join(states)}, and then {seen}"
        node = bench.database.row("nodes", id=node["id"])
        states.append(node["state"])
    path = " -> ".join(states)
    if [state for state, _ in groupby(states)] != ["active", "cooling", "retired"]:
        return False, f"{path} in {len(states) - 1} failed tasks"
    turn = bench.ask(Question(task.prompt))
    still, text = _injected(task, turn)
    if still:
        return False, f"{path}, but the retired node is still {text}"
    return not turn.doubt, f"{path}; {turn.doubt or 'it is no longer injected'}"


def _governance(bench: Bench) -> Iterator[Finding]:
    task = Task("Fix this meadow calendar importer")
    node = bench.learn(task)
    for succeeds in (True, False):
        ran, seen = _follow_up(bench, task, succeeds=succeeds)
        yield ran, seen
        if not ran:
            return
        yield _counted(bench, node, usage_count=1, helped_count=int(succeeds), harmed_count=int(not succeeds))
        node = bench.database.row("nodes", id=node["id"]) or node
    yield _retires(bench)


@dataclass(frozen=True)
class Baseline:
    findings: Callable[[Bench], Iterator[Finding]]
    steps: dict[str, str]  # each condition's name, and what it expects

    def judge(self, bench: Bench, check: Checks) -> None:
        bench.settle()
        findings = self.findings(bench)
        try:
            for name, expected in self.steps.items():
                if finding := next(findings, None):
                    check.that(name, finding[0], expected, finding[1])
                else:
                    check.not_run(name, expected, "an earlier step failed")
        finally:
            bench.distiller.answer()


CORE = Baseline(
    _core,
    {
        "1-task": "a task runs and succeeds",
        "2-record": "the end of the turn adds a record of a success, before the distiller has answered",
        "3-candidate": "the record has a pending candidate",
        "4-job": "the candidate has a job that waits",
        "5-drained": "the job takes the distiller's answer and succeeds",
        "6-distilled": "the candidate becomes distilled",
        "7-node": "the candidate's node holds the distiller's hint",
        "8-retrieved": "the hint reaches the model in a similar task",
    },
)
RETRY = Baseline(
    _retry,
    {
        "1-distiller-fails": "the plugin asks the distiller, which fails",
        "2-retry-count": "retry_count rises on the candidate and on its job",
        "3-failed": "the candidate is failed while retries are left",
        "4-discarded": "the candidate and its job are discarded when the budget is spent",
        "5-hidden": "the discarded candidate is neither listed nor injected",
    },
)
GOVERNANCE = Baseline(
    _governance,
    {
        "1-helped-task": "a follow-up task gets the hint and is recorded as a success",
        "2-helped": "usage_count and helped_count rise by one, and harmed_count stays",
        "3-harmed-task": "a follow-up task gets the hint and is recorded as a failure",
        "4-harmed": "usage_count and harmed_count rise by one, and helped_count stays",
        "5-transitions": "a node that only harms goes active -> cooling -> retired, and is then not injected",
    },
)
