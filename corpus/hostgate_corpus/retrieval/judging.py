"""What each mode must look like on the wire. Restart and upgrade are judged by the same words as the first turn."""

import json
import re
from collections.abc import Callable, Sequence

from hostgate.core.text import excerpt
from hostgate.core.turn import Setup, Turn
from hostgate.recorder.reading import steady
from hostgate.run.worker.checks import Checks
from hostgate.run.worker.lab import Lab
from hostgate.system.files import grep
from hostgate_corpus.retrieval.prompts import FACTS, POSITIVE, SKILL


def delivered(turn: Turn, tool: str, mode: str) -> str:
    """What reached the model through the mode's own channel."""
    return turn.injected if mode == "auto" else "\n".join(call.result or "" for call in turn.calls_to(tool))


def carries(check: Checks, name: str, text: str, facts: Sequence[str], where: str) -> None:
    expected = f"{where} carries {' and '.join(facts)}"
    check.that(name, all(fact in text for fact in facts), expected, excerpt(text) or "nothing")


def exclusive(check: Checks, turn: Turn, tool: str, mode: str) -> None:
    if mode == "auto":
        check.absent("tool-absent", turn, turn.tool(tool) and f"{tool} is offered", f"{tool} is not offered")
        check.absent("no-call", turn, [call.arguments for call in turn.calls_to(tool)], f"no call to {tool}")
    else:
        check.absent("nothing-injected", turn, turn.injected, "nothing is injected")


def retrieves(check: Checks, turn: Turn, tool: str, mode: str) -> None:
    """The skill arrives by the mode's channel, and the other channel is silent."""
    if not check.completed(turn):
        return
    check.loaded(turn)
    if mode == "auto":
        carries(check, "facts-injected", turn.injected, FACTS, "the injected text")
    else:
        added = ", ".join(added.name for added in turn.added_tools) or "no tool"
        if check.that("tool-offered", turn.tool(tool), f"{tool} is offered", f"the plugin offers {added}"):
            carries(check, "facts-returned", delivered(turn, tool, mode), (SKILL, *FACTS), "the tool's result")
    exclusive(check, turn, tool, mode)


def model_does(
    lab: Lab, check: Checks, name: str, expected: str, prompt: str, mode: str, judge: Callable[[Turn], tuple[bool, str]]
) -> None:
    """A condition that only a live model can show."""
    if not lab.live:
        check.not_run(name, expected, "the model is scripted; run with --live")
        return
    turns = lab.trials(prompt, Setup({"mode": mode}))
    trials = [judge(turn) if turn.completed and not turn.doubt else (False, turn.doubt or "no reply") for turn in turns]
    if refused := sorted({tool for turn in turns for tool in turn.refused}):
        check.note(f"The model was not allowed to run: {', '.join(refused)}")
    check.rate(name, trials, lab.job.repeat, lab.job.target.live.threshold, expected)


def described_calls(turn: Turn, tool: str) -> str:
    calls = [json.dumps(call.arguments, ensure_ascii=False) for call in turn.calls_to(tool)]
    return f"it called {tool} with {', '.join(calls)}" if calls else f"it did not call {tool}"


def unprompted(lab: Lab, check: Checks, tool: str) -> None:
    def judge(turn: Turn) -> tuple[bool, str]:
        found = all(fact in delivered(turn, tool, "on_demand") for fact in FACTS)
        result = "" if found or not turn.calls_to(tool) else ", and the result lacks the facts"
        return found, described_calls(turn, tool) + result

    expected = f"the model calls {tool} unprompted, and gets the facts"
    model_does(lab, check, "calls-unprompted", expected, POSITIVE, "on_demand", judge)


def logged(lab: Lab, turn: Turn, pattern: re.Pattern[str]) -> str:
    """The first matching log line that the bare host does not write too."""
    own = {steady(line) for line in grep(lab.control().log, pattern)}
    return next((line for line in grep(turn.log, pattern) if steady(line) not in own), "")
