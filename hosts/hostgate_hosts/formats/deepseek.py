"""DeepSeek Harness plugins: an npm package that the harness loads through Cordis."""

from hostgate.api.format import Reader
from hostgate.core.artifact import Identity
from hostgate_hosts.formats.manifests import load, table
from hostgate_hosts.formats.npm import NpmFormat


class DeepSeekFormat(NpmFormat):
    def identify(self, read: Reader) -> Identity | None:
        package = load(read, "package.json") or {}
        needs = [*table(package, "peerDependencies"), *table(package, "dependencies")]
        if "dsh" not in package and not any(name.startswith("@deepseek-ai/") for name in needs):
            return None
        return Identity(id=str(package.get("name", "")), version=str(package.get("version", "")))
