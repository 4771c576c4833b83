"""What each mode must look like on the wire. Restart and upgrade are judged by the same words as the first turn."""

import re
from collections.abc import Sequence

from hostgate.core.text import excerpt
from hostgate.core.turn import Turn
from hostgate.recorder.reading import steady
from hostgate.run.checks import Checks
from hostgate.run.lab import Lab
from hostgate.system.files import grep
from hostgate_corpus.retrieval.prompts import FACTS, SKILL

SCRIPTED = "the model is scripted; run with --live"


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


def unprompted(lab: Lab, check: Checks, turn: Turn, tool: str) -> None:
    check.not_run("calls-unprompted", f"the model calls {tool} unprompted", SCRIPTED)


def logged(lab: Lab, turn: Turn, pattern: re.Pattern[str]) -> str:
    """The first matching log line that the bare host does not write too."""
    own = {steady(line) for line in grep(lab.control().log, pattern)}
    return next((line for line in grep(turn.log, pattern) if steady(line) not in own), "")
