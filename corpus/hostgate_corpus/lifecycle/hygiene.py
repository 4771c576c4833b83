"""Hygiene, read off every turn that the worker has run with the commit under test."""

import json
import shlex
from fnmatch import fnmatchcase

from hostgate.core.text import excerpt
from hostgate.core.turn import Turn
from hostgate.run.worker.checks import Checks
from hostgate.run.worker.lab import Lab
from hostgate.system.files import grep, holds
from hostgate_corpus import scenarios
from hostgate_corpus.lifecycle.config import LifecycleConfig


def _added(turn: Turn) -> int:
    return len(turn.injected) + sum(len(tool.name) + len(tool.description) for tool in turn.added_tools)


def _keys(lab: Lab, check: Checks, probe: Turn) -> None:
    secrets, turns = lab.backstage.secrets, lab.rig.judged
    lines = (f"{t.label}: {next(grep(t.log, secrets.pattern), '')}" for t in turns if holds(t.log, secrets.needles))
    check.absent("key-in-logs", probe, next(lines, ""), "no planted key is logged")
    files = sorted({name for turn in turns for name in turn.leaked_to})
    check.absent("key-in-files", probe, ", ".join(files), "no planted key is written outside the settings")
    bodies = ((turn, json.dumps(turn.requests[-1].raw).encode()) for turn in turns if turn.requests)
    sent = (f"in the turn with {turn.label}" for turn, body in bodies if any(key in body for key in secrets.needles))
    check.absent("key-in-requests", probe, next(sent, ""), "no planted key reaches the model")


def test_hygiene(lab: Lab, check: Checks, config: LifecycleConfig) -> None:
    probe = lab.ask(lab.probe.question, lab.probe.setup)
    reports = lab.once(scenarios.mcp_reports, lab.probe.question, lab.probe.setup) if probe.inspection.mcp else {}
    for name, report in reports.items():
        stray = report.stray_lines
        check.that("clean-stdout", not stray, f"the stdout of {name} holds JSON-RPC alone", stray or "it does")
        if report.alive:
            ended = "it does" if report.ends_with_stdin else "it keeps running, so each host start leaves one more"
            check.that("ends-with-stdin", report.ends_with_stdin, f"{name} exits when its stdin ends", ended)
    _turns_so_far(lab, check, config, probe)


def test_upgrade_hygiene(lab: Lab, check: Checks, config: LifecycleConfig) -> None:
    """The upgrade can run as a stage of its own, in a worker whose turns `test_hygiene` never sees."""
    _turns_so_far(lab, check, config, lab.once(scenarios.upgrade, lab.probe.question).after)


def _turns_so_far(lab: Lab, check: Checks, config: LifecycleConfig, probe: Turn) -> None:
    lab.discard()
    lab.rig.stop()
    _keys(lab, check, probe)
    survivors = [excerpt(shlex.join(command), 300) for command in dict.fromkeys(lab.rig.survivors)]
    check.absent("survivors", probe, "; ".join(survivors), "no process outlives the host")
    known = (*config.allow_outside, *lab.control().outside, *lab.job.installation.calls_home)
    tried = {name for turn in lab.rig.judged for name in turn.outside if not any(fnmatchcase(name, k) for k in known)}
    expected = "no attempt to reach a host that is not in lifecycle.allow_outside"
    check.absent("outside", probe, ", ".join(sorted(tried)), expected)
    most, limit = max(map(_added, lab.rig.judged)), config.max_added_characters
    expected = f"at most {limit:,} characters are added to a request (lifecycle.max_added_characters)"
    check.that("added-text", most <= limit, expected, f"up to {most:,}, in {len(lab.rig.judged)} turns")
