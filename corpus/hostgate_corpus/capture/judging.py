"""The conditions that the capture cases share."""

import json

from hostgate.core.text import excerpt
from hostgate.core.turn import Turn
from hostgate.run.worker.checks import Checks
from hostgate_corpus.capture.client import Thread
from hostgate_corpus.capture.config import CaptureConfig, ToolCall
from hostgate_corpus.capture.conversation import Marked


def replied(check: Checks, sent: Marked) -> bool:
    turn = sent.turn
    if turn.reply is None:
        return check.completed(turn)
    if not turn.completed:
        check.note(f"The host failed after the reply, which was judged even so: {excerpt(turn.outcome.output, 300)}")
    return check.that("replied", sent.tag in turn.reply, "the reply holds the marker", excerpt(turn.reply, 300))


def captured(check: Checks, sent: Marked, threads: list[Thread], config: CaptureConfig) -> bool:
    refusals = "".join(f"; {refusal}" for refusal in dict.fromkeys(sent.refused))
    observed = ", ".join(thread.id for thread in threads) or f"none within {config.wait:g} s{refusals}"
    return check.that("captured", threads, f"a thread holds '{sent.marker}'", observed)


def filed(check: Checks, threads: list[Thread], source: str, space_id: str) -> None:
    sources = sorted({thread.source for thread in threads})
    check.that("source", sources == [source], f"the thread's source is {source!r}", ", ".join(map(repr, sources)))
    strays = sorted({thread.space or "the default one" for thread in threads if thread.space != space_id})
    check.that("space", not strays, "the thread is in the run's space", f"in {strays[0]}" if strays else "it is")


def titled(check: Checks, threads: list[Thread], title: str) -> None:
    titles = [thread.title for thread in threads]
    check.that("title", title in titles, f"a thread has the title {title!r}", ", ".join(map(repr, titles)))


def _copies(threads: list[Thread], role: str, tag: str, later: str = "") -> int:
    """A later message may quote an earlier one, as when the plugin recalls it. That is no second copy."""
    texts = (text for thread in threads for who, text in thread.messages if who == role)
    return sum(tag in text and not (later and later in text) for text in texts)


def whole(check: Checks, threads: list[Thread], tag: str) -> None:
    lacking = [role for role in ("user", "assistant") if not _copies(threads, role, tag)]
    observed = f"no {' or '.join(lacking)} message holds the marker" if lacking else "it does"
    check.that("messages", not lacking, "the thread holds the prompt and the reply", observed)


def once(check: Checks, threads: list[Thread], tag: str, later: str = "") -> None:
    holding = [t.id for t in threads if tag in t.title or any(_copies([t], r, tag, later) for r, _ in t.messages)]
    observed = f"{len(holding)}: {', '.join(holding)}"
    check.that("one-thread", len(holding) == 1, "exactly one thread holds the turn", observed)
    prompts, answers = (_copies(threads, role, tag, later) for role in ("user", "assistant"))
    single = prompts == 1 and answers <= 1
    check.that("one-copy", single, "the turn is stored once", f"the prompt {prompts} times, the reply {answers} times")


def not_twice(check: Checks, threads: list[Thread], tag: str) -> None:
    """For a turn with tool calls, which may save a summary alone and are stored as further replies."""
    prompts = _copies(threads, "user", tag)
    check.that("one-copy", prompts <= 1, "the prompt is not stored twice", f"{prompts} times")


def _tool_problem(turn: Turn, wanted: ToolCall) -> str:
    if not (made := turn.calls_to(wanted.tool)):
        return "the model did not call it" if turn.tool(wanted.tool) else "the host did not offer it"
    result = made[-1].result
    if made[-1].failed or result is None:
        return f"it failed: {excerpt(result or 'no result')}"
    return f"it returned {excerpt(result)}" if wanted.returns and not wanted.returns.search(result) else ""


def called(check: Checks, turn: Turn, config: CaptureConfig) -> None:
    for wanted in config.calls:
        problem = _tool_problem(turn, wanted)
        returns = f" and returns /{wanted.returns.pattern}/" if wanted.returns else ""
        check.that(f"call-{wanted.tool}", not problem, f"{wanted.tool} works{returns}", problem or "it does")


def contains(whole_text: str, text: str) -> bool:
    """However it is wrapped, and also as a JSON string spells it."""
    forms = (text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1])
    flat = " ".join(whole_text.split())
    return any(" ".join(form.split()) in flat for form in forms)
