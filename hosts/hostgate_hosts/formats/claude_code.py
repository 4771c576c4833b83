"""Claude Code plugins."""

from hostgate_hosts.formats.marketplace import MarketplaceFormat


class ClaudeCodeFormat(MarketplaceFormat):
    manifests = (".claude-plugin/plugin.json",)
    marketplaces = (".claude-plugin/marketplace.json",)
