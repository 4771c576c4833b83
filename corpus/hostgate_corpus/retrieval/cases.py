"""The retrieval cases. A cell's variant is its mode, except in P4-typo and P6-upgrade."""

import re
from collections import deque

from hostgate.core.plan import Cell
from hostgate.core.text import excerpt
from hostgate.core.turn import Question, Setup, Turn
from hostgate.run.worker.checks import Checks
from hostgate.run.worker.lab import Lab
from hostgate.system.files import grep, tail
from hostgate.system.sandbox import free_port
from hostgate_corpus import scenarios
from hostgate_corpus.retrieval import catalogue
from hostgate_corpus.retrieval.config import RetrievalConfig
from hostgate_corpus.retrieval.description import watch_description
from hostgate_corpus.retrieval.judging import (
    carries,
    delivered,
    described_calls,
    exclusive,
    logged,
    model_does,
    retrieves,
    unprompted,
)
from hostgate_corpus.retrieval.prompts import CONVENTION, FACTS, NO_MATCH, POSITIVE, TYPO

_AUTHORIZATION = re.compile(r"(?i)\bauthorization\W{0,3}[:=,]|\bbearer\s+[\w.~+/-]{16,}")
_LOOKS_LIKE_ERROR = re.compile(r"(?i)^\W*(\w*error|exception|traceback)\b")


def mode(name: str, **values: str) -> Setup:
    return Setup({"mode": name, **values})


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def test_control(lab: Lab, check: Checks, config: RetrievalConfig) -> None:
    turn = lab.control()
    if turn.question.prompt != POSITIVE:
        turn = lab.empty().ask(Question(POSITIVE))
    check.completed(turn)
    arrived = [fact for fact in FACTS if fact in turn.context]
    check.that("no-facts", not arrived, "the facts do not arrive without the plugin", arrived or "none")
    check.that("no-tool", not turn.tool(config.tool), f"the bare host has no {config.tool}", f"{len(turn.tools)} tools")


def test_positive(lab: Lab, check: Checks, config: RetrievalConfig, cell: Cell) -> None:
    turn = lab.ask(config.question(POSITIVE), mode(cell.variant))
    retrieves(check, turn, config.tool, cell.variant)
    if cell.variant == "on_demand":
        unprompted(lab, check, config.tool)


def test_convention(lab: Lab, check: Checks, config: RetrievalConfig, cell: Cell) -> None:
    def judge(turn: Turn) -> tuple[bool, str]:
        # Models set hyphens and spaces in their own way.
        stated = all(_letters(fact) in _letters(turn.reply or "") for fact in FACTS)
        arrived = all(fact in delivered(turn, config.tool, cell.variant) for fact in FACTS)
        called = f"{described_calls(turn, config.tool)}, and " if cell.variant == "on_demand" else ""
        return stated and arrived, f"{called}it replied: {turn.reply}"

    model_does(lab, check, "states-facts", f"the reply states {' and '.join(FACTS)}", CONVENTION, cell.variant, judge)


def test_convention_wiring(lab: Lab, check: Checks, config: RetrievalConfig, cell: Cell) -> None:
    retrieves(check, lab.ask(config.question(CONVENTION), mode(cell.variant)), config.tool, cell.variant)


def test_no_match(lab: Lab, check: Checks, config: RetrievalConfig, cell: Cell) -> None:
    turn = lab.ask(config.question(NO_MATCH), mode(cell.variant))
    if not check.completed(turn):
        return
    check.absent("nothing-injected", turn, turn.injected, "nothing is injected")
    if cell.variant == "auto":
        for line in deque(grep(turn.log, re.compile("injected_chars")), maxlen=1):
            check.that("hook-log", re.search(r"injected_chars\W+0\b", line), "the hook logs injected_chars: 0", line)
        return
    calls, answer = turn.calls_to(config.tool), delivered(turn, config.tool, "on_demand")
    if check.that("forced-call", calls, f"{config.tool} can be called", f"{len(calls)} calls"):
        error = any(call.failed for call in calls) or _LOOKS_LIKE_ERROR.match(answer)
        check.that("no-error", not error, "no match is an ordinary result", excerpt(answer))
        proceed = config.no_match.search(answer) if config.no_match else answer.strip()
        says_none = proceed and not any(fact in answer for fact in FACTS)
        check.that("no-match-answer", says_none, "an answer that says to proceed without a skill", excerpt(answer))

    def judge(turn: Turn) -> tuple[bool, str]:
        return not turn.calls_to(config.tool), described_calls(turn, config.tool)

    model_does(lab, check, "no-call", f"the model does not call {config.tool}", NO_MATCH, "on_demand", judge)


def _two_turns(lab: Lab, question: Question, then: Question, setup: Setup) -> tuple[Turn, Turn]:
    first = lab.ask_here(question, setup)
    return first, lab.rig.ask(then, first.outcome.conversation, label=f"{first.label}, second turn of the session")


def test_exclusive(lab: Lab, check: Checks, config: RetrievalConfig, cell: Cell) -> None:
    first, second = lab.once(_two_turns, config.question(POSITIVE), config.question(CONVENTION), mode(cell.variant))
    for turn, checks in ((first, check), (second, check.under("second"))):
        if not checks.completed(turn):
            return
        exclusive(checks, turn, config.tool, cell.variant)
        both = turn.injected and turn.calls_to(config.tool) and "text was injected and the tool was called"
        checks.absent("never-both", turn, both, "injection and a tool retrieval never share a turn")
    continued = any(message.role == "user" and POSITIVE in message.text for message in second.requests[0].messages)
    check.that("same-session", continued, "the second turn holds the first", "it does" if continued else "it does not")


def test_typo(lab: Lab, check: Checks, config: RetrievalConfig, cell: Cell) -> None:
    if cell.variant == "env":
        setup, settings = Setup(env={config.mode_env: TYPO}, cold=True), [config.mode_env]
    else:
        setup = Setup({"mode": TYPO}, cold=True)
        settings = [key for key, value in lab.job.config.config.items() if value == "{mode}"] or ["mode"]
    turn = lab.ask(config.question(POSITIVE), setup)
    expected = f"a log line names '{TYPO}', or the load fails with an error that names the setting or the value"
    signal = logged(lab, turn, re.compile(TYPO))
    if failed := not (turn.completed and turn.inspection.loaded):
        setting = rf"\b({'|'.join(map(re.escape, settings))})\b"
        refusal = r"(invalid|unknown|unsupported|must be|expected)"
        names_it = re.compile(rf"(?i){TYPO}|{setting}.{{0,80}}{refusal}|{refusal}.{{0,40}}{setting}")
        said = (line for line in turn.outcome.output.splitlines() if names_it.search(line))
        signal = signal or logged(lab, turn, names_it) or next(said, "")
    silence = f"the load failed for no stated reason: {excerpt(turn.outcome.output)}" if failed else "silence"
    check.that("signalled", signal, expected, excerpt(signal) or silence)


def _catalogues(lab: Lab) -> tuple[str, str]:
    servers = lab.backstage.servers
    return servers.serve(catalogue.healthy()), servers.listen(catalogue.silent)


def test_failed_source(lab: Lab, check: Checks, config: RetrievalConfig, cell: Cell) -> None:
    healthy, silent = lab.once(_catalogues)
    port = free_port()
    closed = f"http://127.0.0.1:{port}"
    # The key goes to the first catalogue, so that one must fail too, or no error line could hold the key.
    if cell.params["two_catalogues"]:
        runs = {
            "": {"catalogue": healthy, "catalogue_2": closed},
            "silent": {"catalogue": closed, "catalogue_2": silent},
        }
    else:
        runs = {"": {"catalogue": closed}, "silent": {"catalogue": silent}}
        check.not_run("healthy-delivers", "a healthy catalogue still delivers", "the target has no {catalogue_2}")
    for name, sources in runs.items():
        checks = check.under(name) if name else check
        turn = lab.ask(config.question(POSITIVE), mode(cell.variant, **sources))
        if not checks.completed(turn):
            continue
        text = delivered(turn, config.tool, cell.variant)
        carries(checks, "local-delivers", text, FACTS, "what reaches the model")
        if healthy in sources.values():
            carries(checks, "healthy-delivers", text, [catalogue.FACT], "what reaches the model")
        if not name:
            line = logged(lab, turn, re.compile(rf"127\.0\.0\.1\W+{port}\b")) or logged(lab, turn, config.failure_log)
            missing = f"no such line; the log ends: {tail(turn.log, 300)}"
            check.that("failure-logged", line, "a log line names the failed source", line or missing)
        leak = next(grep(turn.log, lab.backstage.secrets.pattern), "") or logged(lab, turn, _AUTHORIZATION)
        checks.absent("no-credential", turn, leak, "no key or authorization header is logged")


def test_restart(lab: Lab, check: Checks, config: RetrievalConfig, cell: Cell) -> None:
    run = lab.once(scenarios.restart, config.question(POSITIVE), mode(cell.variant))
    retrieves(check.under("before"), run.before, config.tool, cell.variant)
    retrieves(check, run.after, config.tool, cell.variant)
    run.check_settings_kept(check)
    if run.after.requests:
        earlier = sum(message.role == "assistant" for message in run.after.requests[0].messages)
        check.that("fresh-session", not earlier, "the second turn inherits no answer", f"{earlier} earlier answers")


def test_default(lab: Lab, check: Checks, config: RetrievalConfig, cell: Cell) -> None:
    check.note(f"No release to upgrade from; the default mode on a clean install must be {cell.params['after']}.")
    retrieves(check, lab.ask(config.question(POSITIVE)), config.tool, cell.params["after"])


def test_upgrade(lab: Lab, check: Checks, config: RetrievalConfig, cell: Cell) -> None:
    before, after = cell.params["before"], cell.params["after"]
    check.note(f"{scenarios.describe_upgrade(lab)}; the default mode must go from {before} to {after}.")
    watch_description(lab, check, config, before, after)
    run = lab.once(scenarios.upgrade, config.question(POSITIVE))
    retrieves(check.under("before"), run.before, config.tool, before)
    retrieves(check, run.after, config.tool, after)
    run.check_settings_kept(check)


def test_upgrade_then_auto(lab: Lab, check: Checks, config: RetrievalConfig) -> None:
    lab.resume(scenarios.upgrade, config.question(POSITIVE))
    lab.rig.configure(mode("auto"))
    retrieves(check, lab.rig.ask(config.question(POSITIVE)), config.tool, "auto")
