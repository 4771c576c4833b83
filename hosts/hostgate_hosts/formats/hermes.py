"""Hermes plugins: a folder with `plugin.yaml`."""

from collections.abc import Iterable
from pathlib import Path

from hostgate.api.format import Packing, Reader
from hostgate.core.artifact import Finding, Identity
from hostgate.system.archive import shippable, write_zip
from hostgate_hosts.formats.manifests import load, set_version

MANIFEST = "plugin.yaml"


class HermesFormat:
    def identify(self, read: Reader) -> Identity | None:
        if (manifest := load(read, MANIFEST)) is None:
            return None
        return Identity(id=str(manifest.get("name", "")), version=str(manifest.get("version", "")))

    def pack(self, packing: Packing) -> Path:
        return write_zip(packing.into / "plugin.zip", dict(shippable(packing.package, packing.repository)))

    def tree(self, unpacked: Path) -> Path:
        return unpacked

    def reversion(self, package: Path, version: str) -> None:
        set_version(package / MANIFEST, version)

    def check(self, tree: Path) -> Iterable[Finding]:
        return ()
