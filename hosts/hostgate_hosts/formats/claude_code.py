"""Claude Code plugins."""

from hostgate_hosts.formats.launch import Launcher
from hostgate_hosts.formats.marketplace import MarketplaceFormat


class ClaudeCodeFormat(MarketplaceFormat):
    manifests = own_manifests = (".claude-plugin/plugin.json",)
    marketplaces = (".claude-plugin/marketplace.json",)
    launcher = Launcher(("CLAUDE_PLUGIN_ROOT",), substitutes=False)
    takes_bom = frozenset({"manifest", "marketplace"})
    manifest_fields = {"name": str, "version": str}
    mcp_kinds = (str, dict, list)
    needs_owner = True
