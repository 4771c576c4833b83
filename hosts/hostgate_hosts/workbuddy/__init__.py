"""WorkBuddy, through the CodeBuddy CLI that the desktop app runs inside. One process a turn."""

import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from hostgate.api.host import Desktop
from hostgate.core.artifact import Artifact
from hostgate.core.host import DESKTOP, Inspection, Installation, McpServer, Outcome, Placement, Wanted
from hostgate.system.files import grep
from hostgate.system.process import Argv
from hostgate.system.profile import Profile
from hostgate.system.toolbox import Toolbox
from hostgate_hosts.formats.workbuddy import WorkBuddyFormat
from hostgate_hosts.marketplaces import inspection
from hostgate_hosts.marketplaces.print_mode import PrintModeHost
from hostgate_hosts.node_hosts import launch
from hostgate_hosts.workbuddy.dialect import EXECUTE, CodeBuddyDialect

_SWITCHES = (
    "CODEBUDDY_FORCE_LITE_WB_BUNDLE",  # the build that the desktop app starts
    "CODEBUDDY_SKIP_BUILTIN_MARKETPLACE",
    "CODEBUDDY_REMOTE_CONFIG_DISABLED",
    "DISABLE_TELEMETRY",
    "DISABLE_GALILEO",
    "DISABLE_AUTOUPDATER",
    "DISABLE_ERROR_REPORTING",
)
_CONNECT = re.compile(r"doConnect (START|OK|FAIL): server=(\S+)")
_STATES: dict[str, Literal["connected", "failed", "pending"]] = {
    "START": "pending",
    "OK": "connected",
    "FAIL": "failed",
}
# A slow hook is "abnormal" too, but has loaded. Exit 2 is how a hook blocks on purpose.
_CRASH = re.compile(r"\[HookExecutor\] abnormal exit pid=\d+ code=(?![02] )\S+ .*timedOut=false")


class WorkBuddy(PrintModeHost):
    format = "workbuddy"
    layout = WorkBuddyFormat()
    dialect = CodeBuddyDialect()
    install_method = "codebuddy plugin marketplace add, plugin install"
    traits = PrintModeHost.traits | {DESKTOP}
    turn_seconds = 4.0
    package = "@tencent-ai/codebuddy-code"
    lock = Path(__file__).with_name("lock")
    command = "codebuddy"
    binary = f"{package}/bin/codebuddy"
    oldest = "2.115.0"  # the first that the desktop app is known to ship
    folder = ".workbuddy-ai"
    mcp_files = ("mcp.json", ".mcp.json")
    more_mcp_files = "mcp/*.json"
    brands = ("CODEBUDDY", "CLAUDE")

    def provision(self, tools: Toolbox, wanted: Wanted) -> Installation:
        found = super().provision(tools, wanted)
        return found.model_copy(update={"stand_in": f"CodeBuddy CLI {found.version}, stand-in for WorkBuddy"})

    def environment(self, profile: Profile) -> dict[str, str]:
        return {
            **dict.fromkeys(_SWITCHES, "1"),
            "CODEBUDDY_CONFIG_DIR": str(self.home(profile)),
            "CODEBUDDY_BASE_URL": f"{profile.model_url}/v1",
            "CODEBUDDY_API_KEY": profile.model_key,
            "CODEBUDDY_MAX_RETRIES": "0",
        }

    def launcher(self, profile: Profile) -> Argv:
        return launch.command(profile)

    def prepare(self, profile: Profile) -> None:
        """The environment says it all."""

    def install(self, profile: Profile, artifact: Artifact) -> None:
        archive = shutil.copyfile(artifact.file, profile.root / "marketplace.zip")
        if installed := self.find(profile, artifact):
            self.plugin(profile, "update", installed.id)  # it reads the new archive by itself
        else:
            self.plugin(profile, "marketplace", "add", archive)
            self.plugin(profile, "install", self.key(artifact))

    def desktop(self, artifact: Artifact, archive: Path) -> Desktop:
        key, home = self.key(artifact), f"~/{self.folder}"
        steps = (
            f"In WorkBuddy, remove any installed copy of {artifact.id}: the app keeps old code under a known version.",
            f"Add a plugin marketplace from the archive {archive}. Edit no install record by hand.",
            f"Install {key} from it, and restart the app.",
            f"If this edition keeps its files in ~/.workbuddy, read that for {home} below.",
        )
        data = f"{home}/plugins/data/{key.replace('@', '-')}"
        return Desktop("WorkBuddy", steps, {"home": "~", "host_home": home, "plugin_data": data})

    def aliases(self, plugin: Placement) -> dict[str, str]:
        return {"PLUGIN_ROOT": str(plugin.root), "PLUGIN_DATA": str(plugin.data)}

    def turn(self, profile: Profile, prompt: str, conversation: str | None) -> Outcome:
        allowed = [EXECUTE, *self.tool_prefixes(profile)]
        return self.print_turn(profile, prompt, conversation, "--model", "hostgate", "--allowedTools", *allowed)

    def _servers(self, profile: Profile, plugin: Placement, log: Path) -> Iterator[McpServer]:
        steps = [found for line in grep(log, _CONNECT) for found in _CONNECT.findall(line)]
        for name, declaration in self.declared(plugin, (server for _, server in steps)).items():
            # Before 2.181 a server's name did not hold its plugin's.
            own = [step for step, server in steps if server in (name, name.split(":", 2)[2])]
            server = McpServer(name, _STATES[own[-1]] if own else "failed", own.count("START"))
            yield self.launched(profile, plugin, server, declaration)

    def inspect(self, profile: Profile, plugin: Placement, outcome: Outcome, log: Path) -> Inspection:
        loaded = re.compile(f"Loaded plugin components for {re.escape(plugin.id)}:.*")
        listed = next((found for line in grep(log, loaded) for found in loaded.findall(line)), "")
        crashes = (found for line in grep(log, _CRASH) for found in _CRASH.findall(line))
        return inspection(listed, crashes, self._servers(profile, plugin, log))

    def logs(self, profile: Profile) -> Iterable[Path]:
        return sorted(self.home(profile).glob("logs/*/*.log"))
