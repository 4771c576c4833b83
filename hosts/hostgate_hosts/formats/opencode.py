"""OpenCode plugins: an npm package with no manifest of its own."""

from hostgate.api.format import Reader
from hostgate.core.artifact import Identity
from hostgate_hosts.formats.manifests import load
from hostgate_hosts.formats.npm import NpmFormat


class OpenCodeFormat(NpmFormat):
    def identify(self, read: Reader) -> Identity | None:
        if (package := load(read, "package.json")) is None:
            return None
        return Identity(id=str(package.get("name", "")), version=str(package.get("version", "")))
