"""`hostgate bisect-step`, for the user's own `git bisect run`. It only reads their repository."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from hostgate.builder.source import Source
from hostgate.cli.bisect.command import claimed, options_with
from hostgate.cli.bisect.judge import HostJudge
from hostgate.cli.bisect.previous import pin_previous
from hostgate.cli.bisect.search import Purpose
from hostgate.cli.bisect.trial import Mark
from hostgate.cli.flags import Flags
from hostgate.cli.guard import guarded
from hostgate.cli.terminal import say, show
from hostgate.core.errors import Exit, InputError
from hostgate.core.target import TARGET_FILE, Target, load_target
from hostgate.core.text import excerpt
from hostgate.run.planning import make_plan
from hostgate.run.project import Project
from hostgate.system.janitor import scratch_folder

_EXITS = {Mark.GOOD: Exit.OK, Mark.BAD: Exit.NO_GO, Mark.SKIP: Exit.SKIP}


@dataclass(frozen=True)
class _Session:
    """The user's bisect. Its ends are those first given, which stay the same from step to step."""

    commit: str  # the one to judge
    start: str  # what was checked out when it began
    good: str | None
    bad: str


def _session(source: Source) -> _Session:
    git = source.git
    state = Path(git.rev_parse("--absolute-git-dir"))
    commit = git.rev_parse("--verify", "--quiet", "BISECT_HEAD", with_exceptions=False) or source.resolve("HEAD")
    if not (state / "BISECT_START").exists():
        return _Session(commit, commit, None, commit)
    log = git.bisect("log", with_exceptions=False)

    def first(end: str) -> str | None:
        term = git.bisect("terms", f"--term-{end}", with_exceptions=False)
        found = re.search(rf"^# {re.escape(term)}: \[(\w+)\]", log, re.MULTILINE)
        return found[1] if found else None

    start = source.resolve((state / "BISECT_START").read_text(encoding="utf-8").strip())
    return _Session(commit, start, first("good"), first("bad") or commit)


def _with_paths_from(folder: Path, target: Target) -> Target:
    """A host's executable is not committed, so its path still counts from the user's checkout."""
    hosts = {
        name: host.model_copy(update={"path": host.path and str(folder / Path(host.path).expanduser())})
        for name, host in target.hosts.items()
    }
    return target.model_copy(update={"hosts": hosts})


def _project(flags: Flags, source: Source, session: _Session, scratch: Path) -> Project:
    """git changes the working tree at each step, so a committed target file is read as it was at the start."""
    file = Path(flags.target) if flags.target else source.folder / TARGET_FILE
    uncommitted = file.exists() and source.git.status("--porcelain", "--ignored", "-uall", "--", TARGET_FILE)
    if not (flags.target or uncommitted):
        for commit in (session.start, session.bad):
            if source.reader(commit, ".")(TARGET_FILE) is not None:
                source.checkout(commit, folder := scratch / "start", needed=())
                target = _with_paths_from(source.folder, load_target(folder / TARGET_FILE))
                return Project(source, target, folder, scratch)
    return Project(source, load_target(file), file.resolve().parent, scratch)


@contextmanager
def _opened(flags: Flags) -> Iterator[tuple[Project, _Session]]:
    if flags.sample:
        raise InputError("bisect-step judges the repository that git is bisecting. Drop --sample.")
    location = flags.repo or "."
    with (
        scratch_folder(keep=bool(flags.keep), outside=[Path(location), Path(flags.out or ".")]) as scratch,
        Source(location, scratch) as source,
    ):
        if flags.keep:
            say(f"Keeping the scratch folder {scratch}")
        session = _session(source)
        yield _project(flags, source, session, scratch), session


def _judge(flags: Flags) -> Mark:
    with claimed(flags.out) as out, _opened(flags) as (opened, session):
        # The globs are checked at the bad end: there a miss is a typo, and here it may be a cell that came later.
        at_bad = options_with(flags, ref=session.bad, dirty=False)
        plan = make_plan(opened, at_bad)
        project = pin_previous(opened, at_bad, plan, session.good, say) if session.good else opened
        if flags.dirty and session.commit != project.source.resolve("HEAD"):
            raise InputError("--dirty tests the working tree, which `git bisect --no-checkout` does not move. Drop it.")
        judge = HostJudge(project, plan, lambda commit: options_with(flags, ref=None if flags.dirty else commit))
        (trial,) = judge([session.commit], judge.cells, Purpose.STEP)
        if out:
            judge.publish(session.commit, out)
    show(f"{trial.mark} {session.commit}" + ("" if trial.mark is Mark.GOOD else f"\n{excerpt(trial.reason, 1500)}"))
    return trial.mark


def run_step(flags: Flags) -> int:
    """git takes every exit code from 1 to 127 for a verdict, so whatever is not one must exit above that."""
    marks: list[Mark] = []

    def step() -> int:
        marks.append(_judge(flags))
        return Exit.OK

    code = guarded(step)
    return max(code, Exit.ABORT) if code else _EXITS[marks[0]]
