"""`hostgate turn`."""

import json
import textwrap
from pathlib import Path

from hostgate.api.registry import SUITES
from hostgate.cli.flags import Flags
from hostgate.cli.opening import open_project, options, pairs
from hostgate.cli.terminal import Steps, show
from hostgate.core.errors import Exit, InputError
from hostgate.core.model import Json
from hostgate.core.plan import Cell
from hostgate.core.record import Record, Verdict
from hostgate.core.text import suggest
from hostgate.run import worker
from hostgate.run.planning import make_plan
from hostgate.run.single import run_cell

_TEST = f"{Path(worker.__file__).with_name('one_turn.py')}::test_turn"


def _arguments(text: str) -> Json:
    try:
        return {**json.loads(text)}
    except (ValueError, TypeError):
        raise InputError(
            f"""--arguments takes a JSON object, such as '{{"query": "text"}}'; found {text!r}."""
        ) from None


def _section(title: str, text: str) -> None:
    show(f"\n{title}\n{textwrap.indent(text or 'none', '    ')}")


def _show(record: Record) -> None:
    show(f"Ran on: {record.ran_on}")
    for turn in record.turns[1:]:  # the first is the bare host's
        _section("Tools added", "\n".join(f"{name}: {text}" for name, text in turn.added_tools.items()))
        _section("Text injected", turn.injected)
        _section("Tool calls", "\n\n".join(f"{call.tool} {call.arguments}\n{call.result}" for call in turn.calls))
        if record.ran_on.model == "live":
            _section("Reply", turn.reply)
    for note in record.notes:
        title, _, rest = note.partition("\n")
        _section(title, rest) if rest else show(f"\n{note}")
    if record.reason:
        _section(record.verdict, record.reason)


def show_turn(flags: Flags) -> int:
    if len(flags.host or ()) != 1:
        raise InputError("`turn` runs on one host. Name it with --host.")
    if not flags.prompt.strip():
        raise InputError("The prompt is empty. Give the text that a user would type.")
    params = {"prompt": flags.prompt, "call": flags.call, "arguments": _arguments(flags.arguments)}
    params |= {"values": pairs("--set", flags.set), "env": pairs("--env", flags.env)}
    with open_project(flags) as project:
        chosen = options(flags)
        plan = make_plan(project, chosen)
        host = plan.host(plan.chosen()[0].host)
        known = {name for suite in host.suites for name in SUITES[suite].placeholders}
        for name in params["values"].keys() - known:
            raise InputError(f"--set: unknown placeholder '{name}'. {suggest(name, known)}")
        cell = Cell(id="turn", suite="", host=host.label, test=_TEST, params=params)
        record, _ = run_cell(project, plan, cell, chosen, Steps())
    _show(record)
    return {Verdict.PASS: Exit.OK, Verdict.ERROR: Exit.ERROR}.get(record.verdict, Exit.NO_GO)
