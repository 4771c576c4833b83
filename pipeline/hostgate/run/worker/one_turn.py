"""The case behind `hostgate turn`."""

from dataclasses import replace

from hostgate.core.plan import Cell
from hostgate.core.turn import Call, Question, Setup
from hostgate.recorder.reading import steady
from hostgate.run.worker.checks import Checks
from hostgate.run.worker.lab import Lab
from hostgate.system.files import lines, tail

_SHOWN_LOG_BYTES = 20_000


def test_turn(lab: Lab, check: Checks, cell: Cell) -> None:
    asked, probe = cell.params, lab.probe.question
    # Unless told otherwise, call what the suites call, with this prompt in place of theirs.
    calls = [
        replace(call, arguments={k: asked["prompt"] if v == probe.prompt else v for k, v in call.arguments.items()})
        for call in probe.calls
    ]
    if asked["call"]:
        calls = [Call(asked["call"], asked["arguments"])]
    question = Question(asked["prompt"], tuple(calls), live=lab.live)
    turn = lab.ask(question, Setup(asked["values"], asked["env"]))
    check.completed(turn)
    check.loaded(turn)
    for server in turn.inspection.mcp:
        check.note(f"MCP server {server.name}: {server.state}")
    if gone := sorted(tool.name for tool in lab.control().tools if turn.requests and not turn.tool(tool.name)):
        check.note(f"Tools that only the bare host offers: {', '.join(gone)}")
    bare = set(map(steady, lines(lab.control().log)))
    new = [line for line in tail(turn.log, _SHOWN_LOG_BYTES).splitlines() if line.strip() and steady(line) not in bare]
    check.note("\n".join(["Log lines that the bare host does not write:", *(new or ["none"])]))
