"""Codex plugins."""

from hostgate_hosts.formats.launch import Launcher
from hostgate_hosts.formats.marketplace import MarketplaceFormat


class CodexFormat(MarketplaceFormat):
    manifests = (".codex-plugin/plugin.json", ".claude-plugin/plugin.json")
    marketplaces = (".agents/plugins/marketplace.json",)
    own_manifests = manifests[:1]
    launcher = Launcher(("PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT"), substitutes=True, roots_in_mcp=False, timeout=int)
    takes_bom = frozenset()
    manifest_fields = {"name": str, "version": str, "description": str, "keywords": list}
    name_pattern = r"[A-Za-z0-9._-]+"
    adds_defaults = False
    wraps_hooks = (True, True)
    hook_file_keys = frozenset({"hooks", "description"})

    def local_source(self, folder: str) -> object:
        return {"source": "local", "path": folder}
