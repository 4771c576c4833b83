"""Claude Code: a native program, and one process a turn."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from hostgate.api.format import folder_reader
from hostgate.core.artifact import Artifact
from hostgate.core.host import Inspection, Installation, McpServer, Outcome, Placement
from hostgate.core.model import Json
from hostgate.system.files import write_json
from hostgate.system.profile import Profile
from hostgate.system.toolbox import Toolbox
from hostgate_hosts.claude_code.dialect import ClaudeCodeDialect
from hostgate_hosts.formats.claude_code import ClaudeCodeFormat
from hostgate_hosts.formats.manifests import load, table
from hostgate_hosts.marketplaces import MCP_WAIT_SECONDS, events, inspection, npm_platform
from hostgate_hosts.marketplaces.print_mode import PrintModeHost
from hostgate_hosts.node_hosts import npm_plugins
from hostgate_hosts.publishing import publish

_LOCK_FILES = ("npm-shrinkwrap.json", "package-lock.json")
_STATES: dict[str, Literal["connected", "pending"]] = {"connected": "connected", "pending": "pending"}


class ClaudeCode(PrintModeHost):
    format = "claude-code"
    layout = ClaudeCodeFormat()
    dialect = ClaudeCodeDialect()
    install_method = "claude plugin marketplace add, plugin install"
    turn_seconds = 1.0
    package = "@anthropic-ai/claude-code"
    lock = Path(__file__).with_name("lock")
    command = "claude"
    binary = f"{package}-{npm_platform()}/claude"
    oldest = "2.1.113"
    folder = ".claude"
    mcp_files = (".mcp.json",)
    brands = ("CLAUDE",)
    kept = {
        "init": ("plugin_errors", "mcp_servers", "plugins"),
        "hook_response": ("hook_name", "outcome", "exit_code", "stderr"),
    }

    def environment(self, profile: Profile) -> dict[str, str]:
        return {
            "ANTHROPIC_BASE_URL": profile.model_url,
            "ANTHROPIC_API_KEY": profile.model_key,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            # The host itself waits for slow servers, so that its first event holds their final state.
            "MCP_CONNECTION_NONBLOCKING": "0",
            "MCP_CONNECT_TIMEOUT_MS": str(MCP_WAIT_SECONDS * 1000),
        }

    def prepare(self, profile: Profile) -> None:
        # A user has trusted their own folder. In any other, `claude mcp get` checks nothing.
        trusted = {str(profile.workspace): {"hasTrustDialogAccepted": True}}
        write_json(profile.home / ".claude.json", {"projects": trusted})

    def fetch(self, tools: Toolbox, installation: Installation, artifact: Artifact) -> None:
        """The host runs `npm ci` for a plugin with a lock file, so exactly the locked versions are needed."""
        lock = next(filter(None, (load(folder_reader(artifact.tree), name) for name in _LOCK_FILES)), None)
        pins: Json = {"dependencies": {}, "optionalDependencies": {}}
        for number, (path, locked) in enumerate(table(lock, "packages").items()):
            if "node_modules/" in path and "integrity" in locked:
                name = locked.get("name") or path.rpartition("node_modules/")[2]
                kind = "optionalDependencies" if locked.get("optional") else "dependencies"
                pins[kind][f"locked-{number}"] = f"npm:{name}@{locked['version']}"
        project = tools.home / f"locked-{artifact.sha256}"
        write_json(project / "package.json", pins)
        npm_plugins.fetch(tools, artifact.model_copy(update={"tree": project}), peers=False)

    def _market(self, profile: Profile, artifact: Artifact) -> Path:
        """A marketplace whose plugin is in a git repository. A plugin in a folder would run from that folder."""
        market, repository = profile.root / "marketplace", publish(profile, artifact)
        listing = self.layout.marketplace(artifact.unpacked)
        entries = [entry | {"source": {"source": "url", "url": repository.as_uri()}} for entry in listing["plugins"]]
        write_json(market / self.layout.marketplaces[0], listing | {"plugins": entries})
        return market

    def install(self, profile: Profile, artifact: Artifact) -> None:
        market = self._market(profile, artifact)
        with npm_plugins.registry(artifact) as env:
            if installed := self.find(profile, artifact):
                self.plugin(profile, "update", installed.id, env=env)
            else:
                self.plugin(profile, "marketplace", "add", market)
                self.plugin(profile, "install", self.key(artifact), env=env)
        # For 15 minutes the host does not start a server that failed, even that of a newer version.
        (self.home(profile) / "mcp-needs-auth-cache.json").unlink(missing_ok=True)

    def turn(self, profile: Profile, prompt: str, conversation: str | None) -> Outcome:
        allowed = [f"--allowedTools={prefix}" for prefix in self.tool_prefixes(profile)]
        return self.print_turn(profile, prompt, conversation, "--verbose", "--include-hook-events", *allowed)

    def _servers(self, profile: Profile, plugin: Placement, init: Json) -> Iterator[McpServer]:
        states = {server["name"]: server["status"] for server in init.get("mcp_servers", ())}
        for name, declaration in self.declared(plugin, states).items():
            server = McpServer(name, _STATES.get(states.get(name, ""), "failed"))
            yield self.launched(profile, plugin, server, declaration)

    def inspect(self, profile: Profile, plugin: Placement, outcome: Outcome, log: Path) -> Inspection:
        said = list(events(outcome.output))
        init = next((event for event in said if event.get("subtype") == "init"), {})
        hooks = [event for event in said if event.get("subtype") == "hook_response"]
        paths = (found.get("path") for found in init.get("plugins", ()) if found.get("source") == plugin.id)
        listed = next((f"Claude Code runs {plugin.id} from {path}" for path in paths), "")
        errors = [str(error.get("message", error)) for error in init.get("plugin_errors", ())]
        crashes = [
            f"the {hook['hook_name']} hook exited {hook.get('exit_code')}: {hook.get('stderr', '').strip()}"
            for hook in hooks
            if hook.get("outcome") == "error" and hook.get("exit_code") != 2  # 2 blocks on purpose
        ]
        printed = "\n".join([*errors, *(hook.get("stderr", "") for hook in hooks)])
        return inspection(listed, [*errors, *crashes], self._servers(profile, plugin, init), printed)

    def logs(self, profile: Profile) -> Iterable[Path]:
        caches = (profile.home / ".cache", profile.home / "Library/Caches")
        return sorted(file for cache in caches for file in cache.glob("claude-cli-nodejs/*/mcp-logs-*/*"))
