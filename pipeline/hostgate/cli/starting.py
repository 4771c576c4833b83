"""`hostgate init`."""

import shlex
import tomllib
from contextlib import suppress
from pathlib import Path

from hostgate.api.registry import HOSTS
from hostgate.builder.drafting import draft_target
from hostgate.builder.source import Source
from hostgate.cli.flags import Flags
from hostgate.cli.terminal import show
from hostgate.cli.workflow import NEXT_STEP, write_workflow
from hostgate.core.errors import Exit, InputError, MachineError
from hostgate.core.target import TARGET_FILE, Target, validate

NOXFILE = """\
import subprocess
import nox

def hostgate(session, command):
    # session.run would turn every exit code into 1.
    if code := subprocess.call(["hostgate", command, *session.posargs]):
        raise SystemExit(code)

@nox.session(python=False, default=False)
def release_check(session):
    hostgate(session, "release-check")

@nox.session(python=False, default=False, name="upgrade-test")
def upgrade_test(session):
    hostgate(session, "upgrade-test")
"""
TASKS = """\
from invoke import task

@task
def release_check(c, flags=""):
    c.run(f"hostgate release-check {flags}")

@task
def upgrade_test(c, flags=""):
    c.run(f"hostgate upgrade-test {flags}")
"""


def _host_formats() -> dict[str, str]:
    found = {}
    for name in HOSTS.names():
        with suppress(MachineError):  # a driver that cannot be loaded could not run either
            found[name] = HOSTS[name].format
    return found


def _write_target(source: Source, path: Path) -> None:
    draft = draft_target(source, _host_formats())
    text = "\n".join([*draft.lines, ""])
    validate(Target, tomllib.loads(text), TARGET_FILE)
    try:
        data = text.encode()
        with path.open("xb") as file:
            file.write(data)
    except UnicodeEncodeError:
        raise InputError("A plugin's name or folder is not valid Unicode, which TOML requires. Rename it.") from None
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    show(f"Wrote {path}")
    for host, package in draft.packages.items():
        show(f"  {host:<12} {package.folder} {package.identity.version}")
    for line in draft.todo:
        show(f"To do for {line}")


def start(flags: Flags) -> int:
    folder = Path(flags.repo or ".").expanduser()
    if not folder.is_dir():
        raise InputError("--repo is not a folder. `init` writes into a repository, so name a checkout on this machine.")
    with Source(str(folder.absolute()), folder) as source:
        path = source.folder / TARGET_FILE
        if not (path.exists() or path.is_symlink()):
            _write_target(source, path)
        elif flags.workflow:
            show(f"Kept {path}")
        else:
            raise InputError(f"{path} exists already, and was left as it is. Move it away to get a new one.")
    if flags.workflow:
        show(f"Wrote {write_workflow(source.folder)}\n{NEXT_STEP}")
    show("\nTo run it through nox or Invoke, add these lines. They use the hostgate that is on your PATH.")
    show(f"\n# noxfile.py: nox -s release_check -- --unreleased\n{NOXFILE}")
    show(f"# tasks.py: invoke release-check --flags=--unreleased\n{TASKS}")
    repo = f" --repo {shlex.quote(flags.repo)}" if flags.repo else ""
    show(f"Next: run `hostgate release-check{repo} --unreleased`.")
    if not flags.workflow:
        show("For a GitHub workflow too, run `hostgate init --workflow`.")
    return Exit.OK
