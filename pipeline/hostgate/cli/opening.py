"""From flags to a project and the options of a run."""

import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hostgate.api.registry import group
from hostgate.builder.git import without_login
from hostgate.builder.source import Source
from hostgate.cli.flags import Flags
from hostgate.cli.terminal import say
from hostgate.core.errors import InputError
from hostgate.core.plan import Stage
from hostgate.core.record import Verdict
from hostgate.core.target import TARGET_FILE, load_target
from hostgate.run.options import Options
from hostgate.run.project import Project
from hostgate.system.janitor import scratch_folder

CHECKOUT = "HOSTGATE_CHECKOUT"
"""Set by hostgate's own noxfile.py and tasks.py to the command that runs a release check through them."""


def write_sample(folder: Path, suite: str = "retrieval", fault: str | None = None) -> None:
    group("samples")["default"].load()(folder, suite, fault)


def _gates_sample(flags: Flags) -> bool:
    if flags.sample and flags.repo:
        raise InputError("--sample and --repo both name the plugin. Drop one.")
    nothing_named = not (flags.repo or flags.target or Path(TARGET_FILE).exists())
    return bool(flags.sample) or (nothing_named and CHECKOUT in os.environ)


def names_plugin(flags: Flags) -> bool:
    return bool(flags.repo or flags.target or Path(TARGET_FILE).exists() or _gates_sample(flags))


@contextmanager
def open_project(flags: Flags) -> Iterator[Project]:
    location = flags.repo or "."
    outside = [Path(location), Path(flags.out or ".")]
    with scratch_folder(keep=bool(flags.keep), outside=outside) as scratch:
        if _gates_sample(flags):
            say("Gating the built-in sample plugin. Pass --repo to gate your own.")
            write_sample(scratch / "sample")
            location = str(scratch / "sample")
        if flags.keep:
            say(f"Keeping the scratch folder {scratch}")
        with Source(location, scratch) as source:
            file = Path(flags.target) if flags.target else source.folder / TARGET_FILE
            yield Project(source, load_target(file), file.resolve().parent, scratch)


def pairs(flag: str, given: list[str] | None) -> dict[str, str]:
    found = {}
    for item in given or ():
        name, _, value = item.partition("=")
        if not (name and value) or name in found:
            raise InputError(f"{flag} takes NAME=VALUE, once for each name; found '{item}'.")
        found[name] = value
    return found


def _executable(given: str) -> Path:
    if not (found := shutil.which(Path(given).expanduser())):
        raise InputError(f"--host-path: {given} is not an executable file. Name the host's program.")
    return Path(found).absolute()


def count(flag: str, given: str | None) -> int | None:
    if given is not None and not (given.isdecimal() and int(given) > 0):
        raise InputError(f"{flag} takes a whole number of 1 or more; found '{given}'.")
    return None if given is None else int(given)


def _rerun(flags: Flags) -> tuple[str, ...]:
    words = shlex.split(os.environ.get(CHECKOUT, "hostgate release-check"))
    if flags.from_:
        words = shlex.split("invoke upgrade-test" if CHECKOUT in os.environ else "hostgate upgrade-test")
    given = {
        "--repo": [flags.repo and without_login(flags.repo)],
        "--target": [flags.target],
        "--from": [flags.from_],
        "--to" if flags.from_ else "--ref": [flags.ref or flags.to],
        "--repeat": [flags.repeat],
        "--manual": flags.manual or [],
        "--host-version": flags.host_version or [],
        "--host-path": flags.host_path or [],
    }
    words += [word for flag, values in given.items() for value in values if value for word in (flag, value)]
    return (
        *words,
        *(f"--{name}" for name in ("sample", "dirty", "unreleased", "live", "fresh") if getattr(flags, name)),
    )


def options(flags: Flags, stage: Stage | None = None) -> Options:
    if flags.fresh and flags.reuse:
        raise InputError("--fresh runs every cell anew, so it cannot go with --reuse. Drop one.")
    if flags.ref and flags.to:
        raise InputError("--ref and --to both name the revision to test. Drop one.")
    if flags.repeat and not flags.live:
        raise InputError("--repeat repeats the turns of a live model. Add --live.")
    return Options(
        ref=flags.ref or flags.to or "HEAD",
        previous=flags.from_,
        hosts=tuple(flags.host or ()),
        only=tuple(flags.only or ()),
        stage=stage,
        out=Path(flags.out or Options.out).absolute(),
        jobs=count("--jobs", flags.jobs),
        live=bool(flags.live),
        repeat=count("--repeat", flags.repeat) or 1,
        manual=tuple(map(Path, flags.manual or ())),
        dirty=bool(flags.dirty),
        unreleased=bool(flags.unreleased),
        fresh=bool(flags.fresh),
        reuse=frozenset({Verdict.PASS} if flags.reuse else ()),
        keep=bool(flags.keep),
        host_versions=pairs("--host-version", flags.host_version),
        host_paths={host: _executable(path) for host, path in pairs("--host-path", flags.host_path).items()},
        rerun=_rerun(flags),
    )
