"""Claude Code and CodeBuddy, which have the same install records, settings file and `--print` events."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from hostgate.core.artifact import Artifact
from hostgate.core.errors import CommandError
from hostgate.core.host import McpServer, Outcome, Placement
from hostgate.core.model import Json, merge
from hostgate.system.files import read_json, write_json
from hostgate.system.process import Result
from hostgate.system.profile import Profile
from hostgate_hosts.marketplaces import MarketplaceHost, events, mcp


class PrintModeHost(MarketplaceHost):
    mcp_files: tuple[str, ...]
    more_mcp_files = ""  # a glob
    brands: tuple[str, ...]  # what the plugin variables start with
    # The keys that `Outcome.output` keeps of an event, by its subtype. The model's traffic is never kept.
    kept: dict[str, tuple[str, ...]] = {}

    def installed(self, profile: Profile) -> list[Placement]:
        file = self.home(profile) / "plugins/installed_plugins.json"
        records = read_json(file)["plugins"] if file.exists() else {}
        return [
            self.placement(profile, key, Path(scopes[-1]["installPath"])) for key, scopes in records.items() if scopes
        ]

    def find(self, profile: Profile, artifact: Artifact) -> Placement | None:
        return next((plugin for plugin in self.installed(profile) if plugin.id.rpartition("@")[0] == artifact.id), None)

    def locate(self, profile: Profile, artifact: Artifact) -> Placement:
        if not (plugin := self.find(profile, artifact)):
            raise CommandError(f"{self.command} has no record of an installed plugin named {artifact.id}.")
        return plugin

    def plugin(self, profile: Profile, *arguments: str | Path, env: dict[str, str] | None = None) -> None:
        result = self.run(profile, "plugin", *arguments, env=env).check()
        if "✘" in result.output:  # CodeBuddy exits 0 when it fails
            raise CommandError(str(result))

    def uninstall(self, profile: Profile, plugin: Placement) -> None:
        self.plugin(profile, "uninstall", plugin.id)

    def configure(self, profile: Profile, plugin: Placement, settings: Json | None, host_config: Json) -> None:
        if host_config:
            file = self.home(profile) / "settings.json"
            write_json(file, merge(read_json(file) if file.exists() else {}, host_config))

    def declared(self, plugin: Placement, reported: Iterable[str] = ()) -> dict[str, Json]:
        """The plugin's servers by the host's names. One that only the host knows of, such as a bundle, is empty."""
        prefix = f"plugin:{plugin.id.rpartition('@')[0]}:"
        found: dict[str, Json] = {name: {} for name in reported if name.startswith(prefix)}
        servers = mcp.declared(self.layout, plugin.root, self.mcp_files, self.more_mcp_files)
        return found | {prefix + name: server for name, server in servers.items()}

    def tool_prefixes(self, profile: Profile) -> list[str]:
        """The permission rules that allow the tools of every installed plugin's servers."""
        names = (name for plugin in self.installed(profile) for name in self.declared(plugin))
        return ["mcp__" + re.sub(r"[^\w-]", "_", name, flags=re.ASCII) for name in names]

    def aliases(self, plugin: Placement) -> dict[str, str]:
        """Names that a declaration may use although they are in no environment."""
        return {}

    def launched(self, profile: Profile, plugin: Placement, server: McpServer, declaration: Json) -> McpServer:
        places = {"PLUGIN_ROOT": plugin.root, "PLUGIN_DATA": plugin.data, "PROJECT_DIR": profile.workspace}
        own = {f"{brand}_{name}": str(place) for brand in self.brands for name, place in places.items()}
        env = {**profile.env, **self.environment(profile), **own}
        return mcp.launched(server, declaration, env, profile.workspace, self.aliases(plugin))

    def print_turn(self, profile: Profile, prompt: str, conversation: str | None, *options: str) -> Outcome:
        resume = ["--resume", conversation] if conversation else []
        # Not on stdin, which CodeBuddy gives up on after half a second. After a space it is no flag or command.
        text = f" {prompt}" if re.match(r"[-/]|\S*$", prompt) else prompt
        return self.outcome(self.run(profile, "-p", text, "--output-format", "stream-json", *resume, *options))

    def outcome(self, result: Result) -> Outcome:
        last: Json = {}
        said = []
        failed: set[str] = set()
        for event in events(result.stdout):
            if event.get("type") == "result":
                last = event
            elif event.get("type") == "user":
                parts = (part for part in event["message"]["content"] if isinstance(part, dict))
                failed.update(part["tool_use_id"] for part in parts if part.get("is_error"))
            elif keys := self.kept.get(str(event.get("subtype"))):
                said.append(json.dumps({key: event[key] for key in ("subtype", *keys) if event.get(key)}))
        completed = result.ok and last.get("is_error") is False
        why = "" if completed else str(last.get("errors") or last.get("result") or f"Exit {result.code}, no result.")
        output = "\n".join(filter(None, (why, result.cut_short, result.stderr.strip(), *said)))
        return Outcome(completed, last.get("session_id", ""), output, frozenset(failed))
