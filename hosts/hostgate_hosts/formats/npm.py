"""What the formats that ship as npm tarballs share."""

from collections.abc import Iterable
from pathlib import Path

from hostgate.api.format import Packing
from hostgate.core.artifact import Finding
from hostgate.system.packing import npm_pack
from hostgate_hosts.formats.manifests import set_version


class NpmFormat:
    versioned: tuple[str, ...] = ("package.json",)

    def pack(self, packing: Packing) -> Path:
        return npm_pack(packing.tools, packing.package, packing.into)

    def tree(self, unpacked: Path) -> Path:
        return unpacked / "package" if (unpacked / "package").is_dir() else unpacked

    def reversion(self, package: Path, version: str) -> None:
        for name in self.versioned:
            set_version(package / name, version)

    def check(self, tree: Path) -> Iterable[Finding]:
        return ()
