"""Sends marked turns through the host, and reads what the memory server then holds."""

import glob
import json
import secrets
from dataclasses import dataclass, field
from pathlib import Path

from hostgate.core.errors import MachineError
from hostgate.core.model import Json
from hostgate.core.template import render, shell_command
from hostgate.core.turn import Call, Question, Turn
from hostgate.run.worker.lab import Lab
from hostgate.system.process import Result, wait_until
from hostgate_corpus.capture.client import Thread
from hostgate_corpus.capture.config import CaptureConfig, Replay
from hostgate_corpus.capture.stage import STAGE

REPLAYS = 2


@dataclass(frozen=True)
class Marked:
    """A turn, and the threads that held its tag once the wait for one had ended."""

    tag: str  # a word of this turn alone, beside the run's marker
    turn: Turn
    threads: list[Thread]
    refused: list[str]

    @property
    def marker(self) -> str:
        return _marker(self.tag)


@dataclass
class Conversation:
    first: Marked
    second: Marked | None = None  # only if the first was captured
    settled: list[Thread] = field(default_factory=list)  # with either tag, after the host had ended
    transcript: Path | None = None
    transcript_text: str = ""
    replays: list[Result] = field(default_factory=list)
    replayed: list[Thread] = field(default_factory=list)


def _marker(tag: str) -> str:
    return f"{STAGE.get().marker} {tag}"


def _wait_for(tag: str, seconds: float) -> list[Thread]:
    stage, found = STAGE.get(), list[Thread]()

    def arrived() -> bool:
        found[:] = stage.threads(tag)
        return bool(found)

    wait_until(arrived, seconds, 1 if stage.real else 0.1)
    return found


def _question(lab: Lab, config: CaptureConfig, tag: str, *, tools: bool, live: bool) -> Question:
    values = {**lab.rig.defaults, "marker": _marker(tag)}
    calls = tuple(Call(call.tool, render(call.arguments, values)) for call in config.calls) if tools else ()
    steps = "".join(f"Call the tool {call.tool} with {json.dumps(call.arguments)}. " for call in calls)
    return Question(f"{steps}Reply with exactly: done {_marker(tag)}", () if live else calls, live)


def send(lab: Lab, config: CaptureConfig, *, tools: bool = False, live: bool = False, session: str = "") -> Marked:
    """One turn, in a new session unless one is given."""
    door, tag = STAGE.get().door, f"t{secrets.token_hex(4)}"
    refused, outages = len(door.refused), len(door.outages)
    question = _question(lab, config, tag, tools=tools, live=live)
    if session:
        turn = lab.rig.ask(question, session, label="a second turn in the session")
    else:
        turn = lab.ask_here(question, lab.probe.setup)
    # A host that fails after the reply, as on a spending limit, has still given its hooks something to capture.
    expected = turn.reply is not None and (tools or config.automatic)
    threads = _wait_for(tag, config.wait) if expected else []
    if not threads and door.outages[outages:]:
        raise MachineError(f"The memory server failed, so nothing can be said about the plugin: {door.outages[-1]}")
    return Marked(tag, turn, threads, door.refused[refused:])


def settle(lab: Lab, *sent: Marked) -> list[Thread]:
    """The threads of these turns when no more can come: the host, its hooks and their uploads have all ended."""
    stage = STAGE.get()
    lab.rig.stop()
    stage.let_writes_land()
    return list({thread.place: thread for marked in sent for thread in stage.threads(marked.tag)}.values())


def _transcript(lab: Lab, pattern: str, values: Json, tag: str) -> Path | None:
    escaped = {name: glob.escape(value) if isinstance(value, str) else value for name, value in values.items()}
    whole = Path(glob.escape(str(lab.rig.profile.home))) / render(pattern, escaped)
    files = map(Path, sorted(glob.glob(str(whole), recursive=True)))  # noqa: PTH207
    return next((file for file in files if file.is_file() and tag.encode() in file.read_bytes()), None)


def run_command(lab: Lab, command: str, values: Json, stdin: str = "") -> Result:
    profile = lab.rig.profile
    return profile.run(shell_command(command, values), env=lab.rig.host.environment(profile), stdin=stdin)


def _replay(lab: Lab, config: CaptureConfig, replay: Replay, talk: Conversation, values: Json) -> None:
    for _ in range(REPLAYS):
        talk.replays.append(run_command(lab, replay.command, values, json.dumps(render(replay.input, values))))
        if not (talk.replays[-1].ok and _wait_for(talk.first.tag, config.wait)):
            break
    talk.replayed = settle(lab, talk.first)


def converse(lab: Lab) -> Conversation:
    """Two turns in one session with no request to save. A replay comes last, so that it cannot pass for the host."""
    config: CaptureConfig = lab.configs["capture"]
    talk = Conversation(first := send(lab, config))
    session = first.turn.outcome.conversation
    if first.threads and session:
        talk.second = send(lab, config, session=session)
    talk.settled = settle(lab, *filter(None, (first, talk.second)))
    values = {**lab.rig.values(), "session": session}
    if config.transcript and (file := _transcript(lab, config.transcript, values, first.tag)):
        talk.transcript, talk.transcript_text = file, file.read_text(encoding="utf-8", errors="replace")
    if config.replay and (talk.transcript or not config.transcript):
        _replay(lab, config, config.replay, talk, {**values, "transcript": str(talk.transcript)})
    lab.discard()
    return talk
