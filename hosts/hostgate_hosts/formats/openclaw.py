"""OpenClaw plugins: an npm package with `openclaw.plugin.json`."""

from hostgate.api.format import Reader
from hostgate.core.artifact import Identity
from hostgate_hosts.formats.manifests import load, table
from hostgate_hosts.formats.npm import NpmFormat

MANIFEST = "openclaw.plugin.json"


class OpenClawFormat(NpmFormat):
    versioned = ("package.json", MANIFEST)

    def identify(self, read: Reader) -> Identity | None:
        if (manifest := load(read, MANIFEST)) is None:
            return None
        version = table(load(read, "package.json")).get("version") or manifest.get("version", "")
        tools = tuple(map(str, table(manifest, "contracts").get("tools") or ()))
        return Identity(id=str(manifest.get("id", "")), version=str(version), tools=tools)
