"""A built plugin, and what static checks say about one."""

from pathlib import Path
from typing import Literal

from hostgate.core.model import Model
from hostgate.core.record import Shipped


class Identity(Model):
    id: str  # what the host calls the plugin
    version: str  # empty if the plugin declares none
    tools: tuple[str, ...] = ()  # those that its manifest promises


class Artifact(Model):
    id: str
    version: str
    tools: tuple[str, ...] = ()
    sha256: str
    file: Path  # the bytes that ship
    unpacked: Path  # `file`, unpacked; shared, so never written
    tree: Path  # the plugin's own folder: `unpacked` or a folder in it
    siblings: tuple[Path, ...] = ()  # wheels and npm tarballs of the same commit that the plugin depends on
    dependencies: Path  # the folder that `Host.fetch` fills and `Host.install` reads

    @property
    def shipped(self) -> Shipped:
        return Shipped(name=self.file.name, version=self.version, sha256=self.sha256)


class Finding(Model):
    code: str  # stable, such as "path-missing"
    severity: Literal["error", "warning"]
    path: str
    message: str  # what is wrong, then the fix
