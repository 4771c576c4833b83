"""Codex plugins."""

from hostgate_hosts.formats.marketplace import MarketplaceFormat


class CodexFormat(MarketplaceFormat):
    manifests = (".codex-plugin/plugin.json", ".claude-plugin/plugin.json")
    marketplaces = (".agents/plugins/marketplace.json",)

    def local_source(self, folder: str) -> object:
        return {"source": "local", "path": folder}
