"""`hostgate bisect`."""

import shlex
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from hostgate.api.registry import HOSTS
from hostgate.cli.bisect.judge import HostJudge
from hostgate.cli.bisect.previous import pin_previous
from hostgate.cli.bisect.ranges import Commits, Range, Versions
from hostgate.cli.bisect.search import Answer, NoAnswerError, Search
from hostgate.cli.bisect.trial import Mark
from hostgate.cli.bisect.wire import wire_changes
from hostgate.cli.flags import Flags
from hostgate.cli.opening import open_project, options
from hostgate.cli.terminal import say, show
from hostgate.core.errors import Exit, InputError
from hostgate.core.plan import Plan
from hostgate.core.record import Verdict
from hostgate.core.text import excerpt
from hostgate.report.gate import Row
from hostgate.run.options import Options
from hostgate.run.planning import make_plan
from hostgate.run.project import Project
from hostgate.run.store import Store
from hostgate.system.toolbox import Toolbox


def options_with(flags: Flags, **changed: object) -> Options:
    """The options of the `--unreleased` release check that has these flags, so that its rerun command is right."""
    return options(Flags(**{**vars(flags), "unreleased": True, **changed}))


def _cached(chosen: Options) -> Options:
    return chosen if chosen.fresh else replace(chosen, reuse=frozenset({Verdict.PASS, Verdict.FAIL}))


def _over_commits(project: Project, flags: Flags) -> tuple[Range, HostJudge]:
    if flags.ref or flags.dirty:
        raise InputError("--ref and --dirty fix the plugin, so they need --releases-of. Use --good and --bad alone.")
    space = Commits(project.source, flags.good, flags.bad or "HEAD", project.scratch / "bisect")
    at_bad = options_with(flags, ref=space.bad)
    plan = make_plan(project, at_bad)
    project = pin_previous(project, at_bad, plan, space.good, say)
    return space, HostJudge(project, plan, lambda commit: _cached(options_with(flags, ref=commit)))


def _over_versions(project: Project, flags: Flags) -> tuple[Range, HostJudge]:
    host, given = HOSTS.check(flags.releases_of), options(flags)
    if set(given.hosts) - {host} or given.host_versions or given.host_paths:
        raise InputError("--releases-of chooses the host and its versions. Drop --host, --host-version, --host-path.")
    # Resolved once, so that the plugin stays fixed if the user commits meanwhile.
    fixed = partial(
        options_with, flags, host=[host], ref=flags.ref if flags.dirty else project.source.resolve(given.ref)
    )
    make_plan(project, fixed(host_version=[f"{host}=latest"]))  # bad input is refused before a registry is asked
    space = Versions(host, HOSTS[host].versions(Toolbox(project.scratch, say)), flags.good, flags.bad or "latest")
    plan = make_plan(project, fixed(host_version=[f"{host}={space.bad}"]))
    return space, HostJudge(project, plan, lambda version: _cached(fixed(host_version=[f"{host}={version}"])))


@contextmanager
def claimed(out: str | None) -> Iterator[Store | None]:
    if out is None:
        yield None
        return
    with (store := Store(Path(out))).claim():
        yield store


def _rerun(row: Row, plan: Plan, flags: Flags) -> str:
    """A release check would find its own previous release, so an upgrade's is spelt out."""
    previous = plan.host(row.cell.host).previous
    if flags.releases_of or row.cell.stage != "upgrade" or not previous:
        return row.rerun
    return shlex.join([*options_with(flags, ref=plan.commit, from_=previous.commit).rerun, "--only", row.cell.name])


def _show_answer(answer: Answer, space: Range, judge: HostJudge, flags: Flags) -> None:
    show(space.describe(answer.culprit.subject))
    if len(answer.parents) > 1:
        show("\nEach parent passes alone: the fault came with the merge itself. The first parent is compared below.")
    parent = answer.parents[0].subject
    before = {row.cell.name: row.record for row in judge.reports[parent].rows}
    shown: list[list[str]] = []
    report = judge.reports[answer.culprit.subject]
    for row in report.rows:
        if row.cell.name not in answer.culprit.marked(Mark.BAD):
            continue
        lines = [excerpt(row.record.reason, 1500), f"Rerun: {_rerun(row, report.plan, flags)}"]
        if row.cell.on_host and row.cell.name in before:
            changes = wire_changes(before[row.cell.name], row.record)
            if not changes:
                lines.append("The model saw the same tools, injected text and tool results as before.")
            elif changes not in shown:
                lines += [f"On the wire, against {space.title(parent)}:", *changes]
                shown.append(changes)
        show(f"\nFAIL {row.cell.name} ({row.record.ran_on})")
        show(textwrap.indent("\n".join(lines), "    "))
    show()


def run_bisect(flags: Flags) -> int:
    if not flags.good:
        raise InputError("--good is missing. Name a revision, or a host version, at which the cells pass.")
    with claimed(flags.out) as out, open_project(flags) as project:
        space, judge = (_over_versions if flags.releases_of else _over_commits)(project, flags)
        say("Confirming both ends")
        try:
            answer = Search(space, judge, judge.cells, say).run()
        except NoAnswerError as error:
            show(str(error))
            return error.exit_code
        finally:
            say(f"Host runs: {judge.host_runs}")
        _show_answer(answer, space, judge, flags)
        if out:
            judge.publish(answer.culprit.subject, out)
            show(f"Reports: {out.folder}")
    show(f"first bad {space.noun}: {answer.culprit.subject}")
    return Exit.OK
