"""WorkBuddy and CodeBuddy plugins."""

from hostgate_hosts.formats.marketplace import MarketplaceFormat

_FOLDERS = (".codebuddy-plugin", ".workbuddy-plugin", ".claude-plugin")


class WorkBuddyFormat(MarketplaceFormat):
    manifests = tuple(f"{folder}/plugin.json" for folder in _FOLDERS)
    marketplaces = tuple(f"{folder}/marketplace.json" for folder in _FOLDERS)
