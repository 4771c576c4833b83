"""The build stage of one host: its artifacts, and the `build` and `contracts` cells."""

import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from hostgate.api.registry import FORMATS, HOSTS
from hostgate.builder.build import Build, build, open_artifact
from hostgate.builder.contracts import Release, check_release
from hostgate.builder.releases import is_higher, next_version
from hostgate.core.artifact import Artifact, Finding
from hostgate.core.errors import BlockedError, MachineError, PluginError
from hostgate.core.plan import Plan, PlannedHost
from hostgate.core.record import Condition, Verdict
from hostgate.core.target import HostConfig
from hostgate.core.template import placeholders
from hostgate.core.text import printable
from hostgate.run.project import Project
from hostgate.system.files import sha256
from hostgate.system.toolbox import Toolbox

CURRENT, PREVIOUS, REVERSIONED = "current", "previous", "reversioned"


def required_programs(config: HostConfig, tools: Toolbox) -> dict[str, Path]:
    """The programs that a target asks for. hostgate brings Node and Python; the rest come from the user's PATH."""
    programs: dict[str, Path] = {}
    for name in config.requires:
        if name in ("node", "npm", "npx"):
            programs |= tools.node().programs
        elif name in ("python", "python3"):
            programs |= tools.python().programs
        elif found := shutil.which(name):
            programs[name] = Path(found).absolute()
        else:
            raise BlockedError(f"The target requires the program '{name}', which is not on PATH. Install it.")
    if config.pip:
        python = tools.python().programs["python"]
        prefix = tools.venv("programs", python, ["--", *config.pip], inputs=config.pip)
        scripts = (
            path for path in (prefix / "bin").iterdir() if not re.match(r"python|pydoc|(de)?activate", path.name)
        )
        programs |= {path.name: path for path in scripts}
    return programs


@dataclass(frozen=True)
class Packages:
    current: Artifact
    previous: Artifact | None = None
    reversioned: Artifact | None = None
    no_previous: str = ""  # why the previous release is missing although there is one


class Packager:
    def __init__(
        self, project: Project, plan: Plan, host: PlannedHost, folder: Path, tools: Toolbox, prefix: Callable[[], Path]
    ) -> None:
        self._project, self._plan, self._host, self._folder, self._tools = project, plan, host, folder, tools
        self._prefix = prefix
        self._config = project.target.hosts[host.driver]
        self._form = FORMATS[HOSTS[host.driver].format]
        self._build: Build | None = None

    def _make(self, role: str, commit: str, version: str | None = None) -> Build:
        commands = " ".join(self._config.build)
        if re.search(r"\b(node|npm|npx)\b", commands):
            self._tools.node()
        if re.search(r"\bpython3?\b", commands):
            self._tools.python()
        self._tools.provide(required_programs(self._config, self._tools))
        values = {name: self._prefix() for name in placeholders(self._config.build)}
        source, into = self._project.source, self._folder / role
        try:
            return build(source, commit, self._config, self._form, self._tools, into, values, version=version)
        except PluginError:
            shutil.rmtree(into, ignore_errors=True)
            raise

    def _open(self, file: Path) -> Artifact:
        return open_artifact(file, self._config, self._form, self._project.scratch)

    def build(self, *, with_previous: bool) -> Packages:
        self._build = self._make(CURRENT, self._plan.commit)
        current, released = self._open(self._build.file), self._host.previous
        if not (released and with_previous):
            return Packages(current)
        try:
            previous = self._open(self._make(PREVIOUS, released.commit).file)
        except PluginError as error:
            fix = "Make the target's `build` work for it, or name another with `previous`."
            return Packages(
                current, no_previous=f"The previous release, {released.name}, does not build. {fix}\n{error}"
            )
        if not self._plan.unreleased or not previous.version or is_higher(current.version, previous.version):
            return Packages(current, previous)
        copy = self._make(REVERSIONED, self._plan.commit, next_version(previous.version))
        return Packages(current, previous, self._open(copy.file))

    def load(self, expected_sha256: str) -> Packages:
        """The artifacts that an earlier `hostgate build` left."""
        files = {
            role: next((path for path in sorted(self._folder.glob(f"{role}/*")) if path.is_file()), None)
            for role in (CURRENT, PREVIOUS, REVERSIONED)
        }
        if (current := files[CURRENT]) is None or sha256(current) != expected_sha256:
            raise MachineError(f"{self._folder} does not hold the artifact that was built. Run `hostgate build` again.")
        previous, reversioned = (
            self._open(file) if (file := files[role]) else None for role in (PREVIOUS, REVERSIONED)
        )
        packages = (self._open(current), previous, reversioned)
        if any(len(found.siblings) < len(self._config.siblings) for found in filter(None, packages)):
            raise MachineError(f"{self._folder} lacks a sibling that was built. Run `hostgate build` again.")
        missing = "The previous release did not build; see the note on the build cell."
        return Packages(*packages, missing if self._host.previous and not previous else "")

    def findings(self, packages: Packages) -> list[Finding]:
        assert self._build
        release = Release(
            self._config, self._form, self._build, packages.current, packages.previous, self._plan.unreleased
        )
        return list(check_release(release))


def contract_conditions(findings: list[Finding]) -> tuple[tuple[Condition, ...], tuple[str, ...]]:
    """Each error is a failed condition, named by its code so that a waiver can name it. Each warning is a note."""
    expected = "no finding"
    errors = [
        Condition(name=f.code, verdict=Verdict.FAIL, expected=expected, observed=printable(f"{f.path}: {f.message}"))
        for f in findings
        if f.severity == "error"
    ]
    clean = Condition(name="contracts", verdict=Verdict.PASS, expected="no error in the artifact", observed="none")
    warnings = [printable(f"Warning {f.code} in {f.path}: {f.message}") for f in findings if f.severity == "warning"]
    return tuple(errors or [clean]), tuple(warnings)
