"""One family of plugins: how it is found, packed and statically checked."""

import os
import posixpath
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from hostgate.core.artifact import Finding, Identity
from hostgate.core.model import Json
from hostgate.core.text import printable
from hostgate.system.toolbox import Toolbox

Reader = Callable[[str], bytes | None]
"""Reads a file by its path in a package folder, on disk or in a commit. None if there is no such file."""


def folder_reader(folder: Path) -> Reader:
    return lambda name: (folder / name).read_bytes() if (folder / name).is_file() else None


@dataclass(frozen=True)
class Packing:
    repository: Path  # a private checkout, after the target's build commands
    package: Path  # the folder in it to pack
    marketplace: Path | None  # the repository's own marketplace manifest, if the target names one
    into: Path  # an empty folder for the result
    tools: Toolbox


class Format(Protocol):
    def identify(self, read: Reader) -> Identity | None:
        """The plugin in a folder, or None if there is none of this format. A broken manifest raises ValueError."""

    def pack(self, packing: Packing) -> Path:
        """Write the archive that ships. The same files must give the same bytes. A failure raises CommandError."""

    def tree(self, unpacked: Path) -> Path:
        """The plugin's own folder in that archive."""

    def reversion(self, package: Path, version: str) -> None:
        """Write another version into a package's manifests, before it is built."""

    def check(self, tree: Path) -> Iterable[Finding]:
        """Static checks of a plugin's folder. They run none of its code. Paths are relative to `tree`."""


def finding(code: str, path: str, message: str, *, error: bool = True) -> Finding:
    severity: Literal["error", "warning"] = "error" if error else "warning"
    return Finding(code=code, severity=severity, path=printable(path), message=printable(message))


def inside(path: str) -> str | None:
    """A relative path in its plain form, or None if it leaves its folder."""
    plain = posixpath.normpath(path)
    return None if plain.partition("/")[0] in ("", "..") else plain


@dataclass(frozen=True)
class Listing:
    """An entry of a marketplace."""

    file: str
    name: str
    version: str
    folder: str | None  # in the marketplace's repository, or in that of `url`; None for a registry package
    url: str = ""  # a git address, or "npm:NAME"
    pin: str = ""  # a commit, tag or branch


@dataclass
class Survey:
    """What static checks learn about one folder. Paths are relative to it."""

    tree: Path
    produced: Callable[[str], bool] | None = None  # of a source folder: whether its build will write this path
    ships: Callable[[str], bool] = lambda _: True
    findings: list[Finding] = field(default_factory=list)
    needed: dict[str, str] = field(default_factory=dict)  # each path that the plugin needs, and the file that says so
    followed: set[str] = field(default_factory=set)  # the files whose imports were read
    versions: dict[str, str] = field(default_factory=dict)  # by file; the one that the host goes by comes first
    addresses: list[str] = field(default_factory=list)  # where the plugin says that it is published
    declarations: list[tuple[str, object]] = field(default_factory=list)  # settings that must hold no credential
    programs: dict[str, bool] = field(default_factory=dict)  # those that it starts, and whether it fails without
    listings: list[Listing] = field(default_factory=list)

    def error(self, code: str, path: str, message: str) -> None:
        self.findings.append(finding(code, path, message))

    def warn(self, code: str, path: str, message: str) -> None:
        self.findings.append(finding(code, path, message, error=False))

    def exists(self, path: str) -> bool:
        return os.path.exists(self.tree / path)  # noqa: PTH110  Path.exists raises on a name that is too long

    def need(self, by: str, *paths: str, optional: bool = False) -> str | None:
        """The first of `paths` that exists. It is a finding if none does and no build will write one."""
        if not (candidates := [plain for path in paths if (plain := inside(path))]):
            message = f"{paths[0]} lies outside the plugin, so an installed copy lacks it. Move or bundle it inside."
            self.findings.append(finding("path-outside", by, message, error=not optional))
            return None
        present = next(filter(self.exists, candidates), None)
        if not (path := present or next(filter(self.produced or (lambda _: False), candidates), None)):
            message = f"{candidates[0]} is named here but absent. Correct the path, or build and ship the file."
            self.findings.append(finding("path-missing", by, message, error=not optional))
        elif not optional:
            self.needed.setdefault(path, by)
        return present

    def starts(self, program: str, *, required: bool = True) -> None:
        self.programs[program] = required or self.programs.get(program, False)


class Surveyor:
    """An optional base of formats. It adds source folders and marketplaces to `contracts`, and detail to `init`."""

    marketplaces: tuple[str, ...] = ()  # where the host looks for one in a repository, in order

    def claims(self, read: Reader) -> bool:
        """Whether a folder was written for this host, even if its manifest is broken."""
        raise NotImplementedError

    def survey(self, survey: Survey) -> None:
        """Check a plugin's folder, running none of its code."""
        raise NotImplementedError

    def survey_marketplace(self, survey: Survey, file: str) -> None:
        """Check a marketplace file of the repository at `survey.tree`, and list its entries."""

    def host_config(self, tree: Path, identity: Identity) -> Json:
        """The grants and slots without which the host would not call this plugin."""
        return {}

    def check(self, tree: Path) -> Iterable[Finding]:
        self.survey(survey := Survey(tree))
        return survey.findings
