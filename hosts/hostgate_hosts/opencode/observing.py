"""OpenCode never says that a plugin loaded, and some plugins it drops without a word.

So a plugin counts as loaded if the host's runtime evaluated its code and the host reported no failure for it.
"""

import re
from pathlib import Path

from hostgate.core.host import Inspection, McpServer, Outcome, Placement
from hostgate.core.text import excerpt
from hostgate.system.files import grep, read_json
from hostgate.system.profile import Profile

MODULES = "observed/modules.json"  # file: whether it exports anything
MCP = "observed/mcp.json"  # server: its settings and status
_FAILURE = re.compile(r"(?i)failed to (load|install) plugin|Plugin \S+ skipped: ")


def _entry(root: Path) -> Path | None:
    """The file that a package names for the server, if it names one."""
    manifest = read_json(root / "package.json")
    exports = manifest.get("exports")
    entry = exports.get("./server") if isinstance(exports, dict) else None
    if isinstance(entry, dict):
        entry = entry.get("import") or entry.get("default")
    entry = entry or manifest.get("main")
    return (root / entry).resolve() if isinstance(entry, str) else None


def loading(plugin: Placement, modules: dict[str, bool], log: Path) -> tuple[bool, str]:
    root = plugin.root.resolve()
    for line in grep(log, _FAILURE):
        if plugin.id in line or root.name in line:
            return False, line
    own = {Path(file): exports for file, exports in modules.items() if Path(file).is_relative_to(root)}
    if not own:
        return False, "OpenCode imported none of its files"
    entry = _entry(root)
    if not (own[entry] if entry in own else any(own.values())):
        return False, "OpenCode imported it, but it exports no plugin"
    return True, f"OpenCode imported {len(own)} of its files and reported no failure"


def _servers(profile: Profile, environment: dict[str, str]) -> tuple[McpServer, ...]:
    file = profile.root / MCP
    return tuple(
        McpServer(
            name,
            "connected" if server["status"] == "connected" else "failed",
            argv=tuple(server.get("command", ())),
            env=profile.env | environment | server.get("environment", {}),
            cwd=profile.workspace / server.get("cwd", ""),
        )
        for name, server in (read_json(file) if file.exists() else {}).items()
        if server["status"] != "disabled"
    )


def inspection(
    profile: Profile, environment: dict[str, str], plugin: Placement, outcome: Outcome, log: Path
) -> Inspection:
    modules = profile.root / MODULES
    if not modules.exists():
        return Inspection(loaded=False, detail=f"OpenCode did not finish loading plugins: {excerpt(outcome.output)}")
    return Inspection(*loading(plugin, read_json(modules), log), _servers(profile, environment))
