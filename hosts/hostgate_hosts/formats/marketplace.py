"""What the formats that install from a marketplace share. They ship as a zip of a marketplace with one plugin."""

import json
from collections.abc import Iterable
from pathlib import Path

from hostgate.api.format import Packing, Reader, folder_reader
from hostgate.core.artifact import Finding, Identity
from hostgate.core.model import Json
from hostgate.system.archive import shippable, write_zip
from hostgate_hosts.formats.manifests import load, set_version

PLUGIN_FOLDER = "plugin"


class MarketplaceFormat:
    manifests: tuple[str, ...]  # a plugin's, in the order in which the host looks
    marketplaces: tuple[str, ...]  # likewise; archives get the first

    def manifest(self, read: Reader) -> Json | None:
        return next((found for name in self.manifests if (found := load(read, name)) is not None), None)

    def marketplace(self, unpacked: Path) -> Json:
        return next(filter(None, (load(folder_reader(unpacked), name) for name in self.marketplaces)), {})

    def identify(self, read: Reader) -> Identity | None:
        if (manifest := self.manifest(read)) is None:
            return None
        return Identity(id=str(manifest.get("name", "")), version=str(manifest.get("version", "")))

    def local_source(self, folder: str) -> object:
        """How a marketplace entry names a folder beside it."""
        return folder

    def _marketplace_for(self, identity: Identity, own: Path | None) -> Json:
        """The repository's marketplace, cut down to this plugin and pointed at the commit under test."""
        market: Json = {"name": "hostgate", "owner": {"name": "hostgate"}}
        if own and own.is_file():
            market = load(folder_reader(own.parent), own.name) or market
        entries = [e for e in market.get("plugins") or () if isinstance(e, dict) and e.get("name") == identity.id]
        entry = entries[0] if entries else {"name": identity.id, "description": identity.id}
        entry["source"] = self.local_source(f"./{PLUGIN_FOLDER}")
        if "version" in entry and identity.version:
            entry["version"] = identity.version  # they differ in a re-versioned copy
        return market | {"plugins": [entry]}

    def pack(self, packing: Packing) -> Path:
        if not (identity := self.identify(folder_reader(packing.package))):
            raise ValueError(f"{packing.package.name} has no {self.manifests[0]}")
        listing = packing.repository.parent / "marketplace.json"
        listing.write_text(json.dumps(self._marketplace_for(identity, packing.marketplace), indent=2), encoding="utf-8")
        files = dict(shippable(packing.package, packing.repository, f"{PLUGIN_FOLDER}/"))
        return write_zip(packing.into / "marketplace.zip", {**files, self.marketplaces[0]: listing})

    def tree(self, unpacked: Path) -> Path:
        return unpacked / PLUGIN_FOLDER if (unpacked / PLUGIN_FOLDER).is_dir() else unpacked

    def reversion(self, package: Path, version: str) -> None:
        for name in (*self.manifests, "package.json"):
            set_version(package / name, version)

    def check(self, tree: Path) -> Iterable[Finding]:
        return ()
