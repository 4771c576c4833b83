"""One family of plugins: how it is found, packed and statically checked."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from hostgate.core.artifact import Finding, Identity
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
