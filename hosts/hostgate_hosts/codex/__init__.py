"""Codex: a native program, and one process a turn."""

import json
import shutil
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

import tomli_w

from hostgate.core.artifact import Artifact
from hostgate.core.errors import CommandError
from hostgate.core.host import Inspection, McpServer, Outcome, Placement
from hostgate.core.model import Json, merge
from hostgate.system.files import write_atomic
from hostgate.system.janitor import remove_tree
from hostgate.system.profile import Profile
from hostgate_hosts.codex.app_server import AppServer
from hostgate_hosts.codex.dialect import CodexDialect
from hostgate_hosts.formats.codex import CodexFormat
from hostgate_hosts.marketplaces import MCP_WAIT_SECONDS, MarketplaceHost, events, inspection, npm_platform

_KEY_VARIABLE = "HOSTGATE_MODEL_KEY"
_PASSED_ON = ("HOME", "PATH", "LANG", "TMPDIR", "TZ")  # to an MCP server, beside those that it names in `env_vars`
_STATES: dict[str, Literal["connected", "pending"]] = {"ready": "connected", "starting": "pending"}


class Codex(MarketplaceHost):
    format = "codex"
    layout = CodexFormat()
    dialect = CodexDialect()
    install_method = "codex plugin marketplace add, plugin add"
    turn_seconds = 1.5
    package = "@openai/codex"
    lock = Path(__file__).with_name("lock")
    command = "codex"
    binary = f"{package}-{npm_platform()}/vendor/*/bin/codex"
    oldest = "0.150.0"
    folder = ".codex"
    calls_home = ("github.com", "api.github.com", "chatgpt.com")  # for its catalogue, unless plugins are switched off

    def environment(self, profile: Profile) -> dict[str, str]:
        return {_KEY_VARIABLE: profile.model_key, "RUST_LOG": "warn,codex_rmcp_client::stdio_server_launcher=info"}

    def _merge_config(self, profile: Profile, more: Json) -> None:
        file = self.home(profile) / "config.toml"
        config = tomllib.loads(file.read_text(encoding="utf-8")) if file.exists() else {}
        write_atomic(file, tomli_w.dumps(merge(config, more)))

    def prepare(self, profile: Profile) -> None:
        provider = {"name": "hostgate", "base_url": f"{profile.model_url}/v1", "env_key": _KEY_VARIABLE}
        config = {
            "model_provider": "hostgate",
            "model_providers": {"hostgate": provider | {"request_max_retries": 0, "stream_max_retries": 0}},
            "mcp_optional_startup_grace_ms": MCP_WAIT_SECONDS * 1000,
            "analytics": {"enabled": False},
            "features": {"shell_tool": False},  # it would run without asking
            # By default Codex looks in the system's keyring, which no throwaway HOME hides.
            "cli_auth_credentials_store": "file",
            "mcp_oauth_credentials_store": "file",
        }
        if profile.live:
            # Its default model reaches tools from a script, in which no allow-list could tell what will run.
            config["model"] = "hostgate"
        self._merge_config(profile, config)

    def install(self, profile: Profile, artifact: Artifact) -> None:
        market = profile.root / "marketplace"
        remove_tree(market)
        shutil.copytree(artifact.unpacked, market, symlinks=True)
        self.run(profile, "plugin", "marketplace", "add", market).check()
        self.run(profile, "plugin", "add", self.key(artifact)).check()  # also the way to upgrade

    def _installed(self, profile: Profile) -> list[Json]:
        return list(json.loads(self.run(profile, "plugin", "list", "--json").check().stdout)["installed"])

    def locate(self, profile: Profile, artifact: Artifact) -> Placement:
        if not (found := next((one for one in self._installed(profile) if one["name"] == artifact.id), None)):
            raise CommandError(f"Codex lists no installed plugin named {artifact.id}.")
        root = Path(self.home(profile), "plugins/cache", found["marketplaceName"], artifact.id, found["version"])
        return self.placement(profile, found["pluginId"], root)

    def configure(self, profile: Profile, plugin: Placement, settings: Json | None, host_config: Json) -> None:
        if host_config:
            self._merge_config(profile, host_config)

    def uninstall(self, profile: Profile, plugin: Placement) -> None:
        self.run(profile, "plugin", "remove", plugin.id).check()

    def turn(self, profile: Profile, prompt: str, conversation: str | None) -> Outcome:
        with profile.spawn([*self.launcher(profile), "app-server"], env=self.environment(profile), pipes=True) as child:
            server = AppServer(child, profile.timeout)
            outcome = server.turn(profile.workspace, prompt, conversation)
            server.end(hurry=bool(profile.speed))
        return outcome

    def _servers(self, profile: Profile, said: list[Json]) -> Iterator[McpServer]:
        inherited = {**profile.env, **self.environment(profile)}
        for server in json.loads(self.run(profile, "mcp", "list", "--json").check().stdout):
            if not server["enabled"]:
                continue
            name, how = server["name"], server["transport"]
            steps = [event["status"] for event in said if event.get("server") == name]
            names = (*_PASSED_ON, *(one if isinstance(one, str) else one["name"] for one in how.get("env_vars", ())))
            yield McpServer(
                name,
                _STATES.get(steps[-1] if steps else "", "failed"),
                steps.count("starting"),
                (how["command"], *how["args"]) if "command" in how else (),
                {one: inherited[one] for one in names if one in inherited} | (how.get("env") or {}),
                profile.workspace / (how.get("cwd") or ""),
            )

    def inspect(self, profile: Profile, plugin: Placement, outcome: Outcome, log: Path) -> Inspection:
        said = list(events(outcome.output))
        try:
            enabled = any(one["pluginId"] == plugin.id and one["enabled"] for one in self._installed(profile))
            servers = list(self._servers(profile, said))
        except CommandError as error:
            return Inspection(loaded=False, detail=str(error))
        problems = [event["problem"] for event in said if "problem" in event]
        problems += [
            f"the {event['hook']} hook failed: {error}"
            for event in said
            if "hook" in event and event["status"] == "failed"
            for error in event["errors"]
            if "timed out" not in error  # a hook that is too slow has still loaded
        ]
        warnings = [event["warning"] for event in said if "warning" in event]
        listed = f"Codex lists {plugin.id} as enabled" if enabled else ""
        return inspection(listed, problems, servers, "\n".join([*problems, *warnings]))

    def logs(self, profile: Profile) -> Iterable[Path]:
        return ()  # all is on stderr
