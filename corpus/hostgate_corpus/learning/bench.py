"""What the baselines do to a plugin: give it tasks, work its queue, and wait for its rows."""

import secrets
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field

from hostgate.core.errors import BlockedError, PluginError
from hostgate.core.model import Json
from hostgate.core.template import render
from hostgate.core.text import excerpt
from hostgate.core.turn import Call, Question, Turn
from hostgate.system.process import wait_until
from hostgate_corpus.learning.config import LearningConfig
from hostgate_corpus.learning.database import Database
from hostgate_corpus.learning.distiller import Distiller

WAITING = ("pending", "processing")  # a job that the distiller keeps waiting may already have been taken up
_IDLE = Question("Hello there.")


def _word() -> str:
    return "".join(secrets.choice("bcdfghjkmpqvwxz") for _ in range(10))


@dataclass(frozen=True)
class Task:
    """Its texts share their words, so that a failure is relevant, and have none that suggests an outage or a result."""

    subject: str
    name: str = field(default_factory=_word)
    token: str = field(default_factory=_word)  # only the distiller ever says it

    @property
    def prompt(self) -> str:
        return f"{self.subject} {self.name}."

    @property
    def hint(self) -> str:
        return f"{self.subject} {self.name} with profile {self.token}."

    def output(self, *, succeeds: bool) -> str:
        return f"{self.subject} {self.name}: {'ok' if succeeds else 'assertion error, wrong profile'}"


@dataclass(frozen=True)
class Attempt:
    turn: Turn
    outcome: str  # as the plugin should record it
    trouble: str  # why the task did not run as planned
    earlier: frozenset[object]  # the records from before it


@dataclass(frozen=True)
class Bench:
    config: LearningConfig
    database: Database
    distiller: Distiller
    ask: Callable[[Question], Turn]  # in a new session
    run: Callable[[str], str]  # a command from the target file

    def wait(self, kind: str, holds: Callable[[Json], object] = bool, **equal: object) -> tuple[bool, Json]:
        """Whether a row with these values comes to satisfy `holds`, and that row as it was last seen."""
        row: Json = {}

        def there() -> object:
            nonlocal row
            return (row := self.database.row(kind, **equal)) and holds(row)

        return wait_until(there, self.config.wait), row

    def attempt(self, task: Task, *, succeeds: bool) -> Attempt:
        """A turn in which the host's own shell tool succeeds or fails."""
        earlier = frozenset(row["record_id"] for row in self.database.rows("records"))
        output, tool = task.output(succeeds=succeeds), self.config.tool
        # In two words, so that a host that only quotes the command does not seem to have run it.
        command = shlex.join(["echo", *output.rsplit(" ", 1)]) + ("" if succeeds else "; exit 1")
        turn = self.ask(Question(task.prompt, (Call(tool, render(self.config.arguments, {"command": command})),)))
        if turn.completed and not turn.tool(tool):
            offered = ", ".join(one.name for one in turn.tools)
            raise BlockedError(f"The host offers no tool '{tool}'. Set learning.tool to its shell, one of: {offered}.")
        said = "\n".join(call.result or "" for call in turn.calls_to(tool))
        trouble = "" if output in said else f"{tool} did not run the command: {excerpt(said)}"
        if not turn.completed:
            trouble = f"the turn did not complete: {excerpt(turn.outcome.output, 1500)}"
        return Attempt(turn, "success" if succeeds else "failure", turn.doubt or trouble, earlier)

    def record(self, attempt: Attempt) -> tuple[Json, str]:
        """The attempt's record, empty if none comes, and what was seen."""
        new: list[Json] = []

        def found() -> Json:
            new[:] = (row for row in self.database.rows("records") if row["record_id"] not in attempt.earlier)
            return next((row for row in new if row["outcome_signal"] == attempt.outcome), {})

        wait_until(found, self.config.wait)
        record = found()
        return record, self.database.describe("records", record or (new[-1] if new else {}))

    def candidate(self, task: Task) -> Json:
        """Run a task that must yield a candidate, for a baseline that is about what happens next."""
        expected = "a successful task makes a candidate"
        if (attempt := self.attempt(task, succeeds=True)).trouble:
            raise PluginError("learns", expected, attempt.trouble)
        record, seen = self.record(attempt)
        if not record:
            raise PluginError("learns", expected, seen)
        there, candidate = self.wait("candidates", source_record_id=record["record_id"])
        if not there:
            raise PluginError("learns", expected, self.database.describe("candidates", candidate))
        return candidate

    def drain(self) -> None:
        if self.config.drain:
            self.run(self.config.drain)

    def drain_again(self) -> None:
        """Have failed jobs tried once more. A turn without a tool call adds no candidate of its own."""
        if self.config.drain:
            self.drain()
        else:
            self.ask(_IDLE)

    def settle(self) -> None:
        """Let earlier candidates through, or they would get what the distiller is about to be told."""
        self.distiller.answer()
        self.drain()
        wait_until(lambda: not any(job["status"] in WAITING for job in self.database.rows("jobs")), self.config.wait)

    def learn(self, task: Task) -> Json:
        """The node that the plugin makes of a task."""
        self.settle()
        self.distiller.answer(task.hint)
        key = self.candidate(task)["id"]
        self.drain()
        _, candidate = self.wait("candidates", lambda row: row["distilled_node_id"], id=key)
        self.distiller.answer()
        node = self.database.row("nodes", id=candidate.get("distilled_node_id"))
        if task.token not in str(node.get("compact_hint")):
            seen = f"{self.database.describe('candidates', candidate)}; {self.database.describe('nodes', node)}"
            raise PluginError("learns", "the candidate becomes a node with the distiller's hint", seen)
        return node
