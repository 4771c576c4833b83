"""Each session installs what it needs, so nox alone is enough. Flags go after `--`."""

import hashlib
import os
import subprocess
from pathlib import Path

import nox

PROJECT = nox.project.load_toml("pyproject.toml")
HOSTS = list(PROJECT["project"]["entry-points"]["hostgate.hosts"])

nox.needs_version = ">=2025.2.9"
nox.options.default_venv_backend = "uv|virtualenv"
nox.options.reuse_venv = "yes"
nox.options.sessions = ["lint", "tests"]


def prepare(session: nox.Session, *groups: str) -> None:
    """Install the project, unless this very pyproject.toml is installed already."""
    stamp = Path(session.virtualenv.location, "installed")
    wanted = hashlib.sha256(Path("pyproject.toml").read_bytes()).hexdigest()
    if stamp.exists() and stamp.read_text(encoding="utf-8") == wanted:
        return
    if session.venv_backend != "uv":
        session.install("uv")
    packages = nox.project.dependency_groups(PROJECT, *groups)
    session.run_install("uv", "pip", "install", "--compile-bytecode", "-e", ".", *packages, silent=True, external=True)
    # Workers write no bytecode, and an editable install comes with none.
    session.run_install("python", "-m", "compileall", "-q", "-x", "samples/.*/", "pipeline", "hosts", "corpus")
    stamp.write_text(wanted, encoding="utf-8")


def hostgate(session: nox.Session, *arguments: str) -> None:
    prepare(session)
    env = {**os.environ, "HOSTGATE_CHECKOUT": "nox -s release_check --"}
    command = [Path(session.bin, "hostgate"), *arguments, *session.posargs]
    # `session.run` would turn every exit code into 1, and would not wait for the clean-up after Ctrl-C.
    with subprocess.Popen(command, env=env, cwd=session.invoked_from) as child:
        try:
            child.wait()
        except KeyboardInterrupt:
            child.terminate()
            child.wait()
    if child.returncode:
        raise SystemExit(child.returncode)


@nox.session
def release_check(session: nox.Session) -> None:
    """Build, test on every host, and decide."""
    hostgate(session, "release-check")


@nox.session
def build(session: nox.Session) -> None:
    """Build the artifacts and check them statically."""
    hostgate(session, "build")


@nox.session
@nox.parametrize("host", HOSTS, ids=HOSTS)
def install(session: nox.Session, host: str) -> None:
    """Provision one host and install the plugin in it."""
    hostgate(session, "stage", "install", "--host", host)


@nox.session
@nox.parametrize("host", HOSTS, ids=HOSTS)
def cases(session: nox.Session, host: str) -> None:
    """Run the cases on one host."""
    hostgate(session, "stage", "cases", "--host", host)


@nox.session
@nox.parametrize("host", HOSTS, ids=HOSTS)
def upgrade(session: nox.Session, host: str) -> None:
    """Upgrade from the previous release on one host."""
    hostgate(session, "stage", "upgrade", "--host", host)


@nox.session
def report(session: nox.Session) -> None:
    """Decide on the records of the stages that ran."""
    hostgate(session, "report")


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests. Those marked `host` download the real hosts on first use."""
    prepare(session, "test")
    workers = str((os.cpu_count() or 1) + 1)  # many tests wait for a deadline
    session.run("pytest", "-n", workers, "--dist", "worksteal", "-m", "not slow", *session.posargs)


@nox.session
def lint(session: nox.Session) -> None:
    """Run ruff, mypy and import-linter."""
    prepare(session, "lint")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("mypy")
    session.run("lint-imports")


def benchmark(session: nox.Session, module: str) -> None:
    prepare(session, "test")
    session.run("python", "-m", f"benchmarks.{module}", *session.posargs)


@nox.session
def faults(session: nox.Session) -> None:
    """Plant every fault in its sample, and count those that the gate catches."""
    benchmark(session, "faults")


@nox.session
def bench(session: nox.Session) -> None:
    """Measure each speed figure beside its baseline."""
    benchmark(session, "speed")


@nox.session
def soak(session: nox.Session) -> None:
    """Run twenty release checks in a row, some under load, and compare their verdicts."""
    benchmark(session, "soak")
