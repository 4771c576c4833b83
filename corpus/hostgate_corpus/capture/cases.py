"""The capture cases."""

from contextlib import suppress

from hostgate.core.errors import MachineError, NotRunError
from hostgate.core.record import Verdict
from hostgate.core.template import render
from hostgate.core.text import excerpt
from hostgate.run.worker.checks import Checks
from hostgate.run.worker.lab import Lab
from hostgate_corpus.capture import judging
from hostgate_corpus.capture.client import Thread
from hostgate_corpus.capture.config import CaptureConfig
from hostgate_corpus.capture.conversation import Conversation, Marked, converse, run_command, send, settle
from hostgate_corpus.capture.stage import STAGE


def _filed(lab: Lab, check: Checks, config: CaptureConfig, threads: list[Thread]) -> None:
    judging.filed(check, threads, config.source or lab.rig.host.format, STAGE.get().space_id)


def _arrived(check: Checks, config: CaptureConfig, sent: Marked) -> bool:
    return judging.replied(check, sent) and judging.captured(check, sent, sent.threads, config)


def _has_transcript(check: Checks, config: CaptureConfig, talk: Conversation) -> bool:
    observed = talk.transcript.name if talk.transcript else "none does"
    return check.that("transcript", talk.transcript, f"a file {config.transcript} holds the marker", observed)


def test_setup(lab: Lab, check: Checks, config: CaptureConfig) -> None:
    rig = lab.installed()
    rig.configure(lab.probe.setup)
    for name, command in config.verify.items():
        result = run_command(lab, command, rig.values())
        check.that(name, result.ok, f"`{command}` succeeds", f"exit {result.code} {excerpt(result.output)}".strip())


def test_thread(lab: Lab, check: Checks, config: CaptureConfig) -> None:
    talk = lab.once(converse)
    check.loaded(talk.first.turn)
    if _arrived(check, config, talk.first):
        threads = [thread for thread in talk.settled if thread.holds(talk.first.tag)]
        _filed(lab, check, config, threads)
        judging.whole(check, threads, talk.first.tag)
        if config.title:
            values = {"prompt": talk.first.turn.question.prompt, "marker": talk.first.marker}
            judging.titled(check, talk.first.threads, render(config.title, values))


def test_once(lab: Lab, check: Checks, config: CaptureConfig) -> None:
    talk = lab.once(converse)
    if not _arrived(check, config, talk.first):
        return
    if not talk.second:
        raise MachineError("The host named no session for the turn, so it could not be given a second one.")
    judging.once(check, talk.settled, talk.first.tag, talk.second.tag)
    if _arrived(second := check.under("second"), config, talk.second):
        _filed(lab, second, config, talk.second.threads)
        judging.once(second, talk.settled, talk.second.tag)


def test_context(lab: Lab, check: Checks, config: CaptureConfig) -> None:
    talk = lab.once(converse)
    injected, written = talk.first.turn.injected, config.transcript and _has_transcript(check, config, talk)
    for text in config.injects:
        check.that("injects", judging.contains(injected, text), f"{text!r} is injected", excerpt(injected) or "nothing")
        if written:
            found = judging.contains(talk.transcript_text, text)
            check.that("in-transcript", found, f"{text!r} is in the transcript", "it is" if found else "it is not")


def test_replay(lab: Lab, check: Checks, config: CaptureConfig) -> None:
    talk = lab.once(converse)
    if not judging.replied(check, talk.first) or (config.transcript and not _has_transcript(check, config, talk)):
        return
    before = "The turn had been captured before" if talk.first.threads else "Nothing had been captured before"
    check.note(f"hostgate replayed the hook, which does not show that the host fires it. {before} the replay.")
    last = talk.replays[-1]
    if not check.that("replayed", last.ok, "the replayed hook succeeds", "it does" if last.ok else last):
        return
    if judging.captured(check, talk.first, talk.replayed, config):
        _filed(lab, check, config, talk.replayed)
        judging.once(check, talk.replayed, talk.first.tag, talk.second.tag if talk.second else "")


def test_tools(lab: Lab, check: Checks, config: CaptureConfig) -> None:
    sent = send(lab, config, tools=True)
    judging.called(check, sent.turn, config)
    if _arrived(check, config, sent):
        threads = settle(lab, sent)
        _filed(lab, check, config, threads)
        judging.not_twice(check, threads, sent.tag)
        for title in filter(None, (wanted.title for wanted in config.calls)):
            judging.titled(check, threads, render(title, {**lab.rig.defaults, "marker": sent.marker}))
    lab.discard()


def test_live(lab: Lab, check: Checks, config: CaptureConfig) -> None:
    trials = []
    with suppress(NotRunError):  # the budget is spent
        for _ in range(lab.job.repeat):
            sent, trial = send(lab, config, tools=True, live=True), Checks()
            judging.called(trial, sent.turn, config)
            if _arrived(trial, config, sent):
                _filed(lab, trial, config, sent.threads)
            failed = [str(condition) for condition in trial.conditions if condition.verdict is not Verdict.PASS]
            trials.append((not failed, "; ".join(failed) or "captured"))
    expected = "the model makes the calls and repeats the marker, and the turn is captured"
    check.rate("live-captured", trials, lab.job.repeat, lab.job.target.live.threshold, expected)


def test_cleanup(lab: Lab, check: Checks) -> None:
    stage = STAGE.get()
    lab.discard()
    lab.rig.stop()
    if stage.keep:
        check.note(f"The test data was not deleted, as asked: {stage.whereabouts}.")
        there = stage.mem.space_id(stage.space) is not None
        check.that("kept", there, "the space is kept", "it is" if there else "it is gone")
        return
    try:
        deleted = stage.clean_up()
    except MachineError as error:
        raise MachineError(f"{error} Test data may be left: {stage.whereabouts}.") from None
    space = "the temporary space is gone" if stage.temporary else "the space is yours and stays"
    check.that("deleted", stage.cleaned, "nothing with the marker is left", f"{deleted} deleted; {space}")
    older = ", ".join(stage.spared)
    check.that("older-threads", not older, "the plugin writes to no thread that is older than the run", older or "none")
