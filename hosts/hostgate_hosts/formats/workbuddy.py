"""WorkBuddy and CodeBuddy plugins."""

from hostgate_hosts.formats.launch import Launcher
from hostgate_hosts.formats.marketplace import MarketplaceFormat

_FOLDERS = (".codebuddy-plugin", ".workbuddy-plugin", ".claude-plugin")


class WorkBuddyFormat(MarketplaceFormat):
    manifests = tuple(f"{folder}/plugin.json" for folder in _FOLDERS)
    marketplaces = tuple(f"{folder}/marketplace.json" for folder in _FOLDERS)
    own_manifests = manifests[:2]
    launcher = Launcher(("CODEBUDDY_PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT"), substitutes=True)
    takes_bom = frozenset({"marketplace", "mcpServers"})
    dot_paths = False
    wraps_hooks = (None, False)
    mcp_comments = True
    subdir_keys = ("path", "subdir")
