"""OpenClaw: turns go to a running gateway, since `agent --local` offers other tools and fires other hooks."""

import re
import secrets
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from hostgate.api.host import Session
from hostgate.core.artifact import Artifact
from hostgate.core.errors import InputError
from hostgate.core.host import HOLDS_SETTINGS, Inspection, Installation, Outcome, Placement, Wanted
from hostgate.core.model import Json, merge
from hostgate.system.files import read_json, write_json
from hostgate.system.process import Argv
from hostgate.system.profile import Profile
from hostgate.system.toolbox import Toolbox
from hostgate_hosts.node_hosts import launch, npm_plugins
from hostgate_hosts.openclaw import gateway
from hostgate_hosts.openclaw.dialect import OpenClawDialect
from hostgate_hosts.openclaw.loading import folder, inspection

_VERSION = re.compile(r"(\d{4})\.(\d+)\.\d+[\w.-]*")
_SECOND_GENERATION = (2026, 8)
# Otherwise each start asks every bundled provider for its models, and checks and copies the web interface.
_QUICK = {"models": {"mode": "replace"}, "gateway": {"controlUi": {"enabled": False}}}
_ONE_PROCESS = {"OPENCLAW_NO_RESPAWN": "1", "OPENCLAW_PACKAGED_COMPILE_CACHE_RESPAWNED": "1"}


def _generation(version: str) -> int | None:
    if not (match := _VERSION.fullmatch(version)):
        return None
    return 2 if (int(match[1]), int(match[2])) >= _SECOND_GENERATION else 1


class _OpenClaw:
    format = "openclaw"
    dialect = OpenClawDialect()
    traits = frozenset({HOLDS_SETTINGS})
    install_method = "openclaw plugins install"
    turn_seconds = 9.0

    generation: int
    install_flags: tuple[str, ...]
    model_lookup: str  # the setting that stops it fetching model data; the other generation refuses it

    def _own(self, version: str) -> str:
        if (generation := _generation(version)) not in (self.generation, None):
            raise InputError(f"OpenClaw {version} belongs to the host openclaw-{generation}. Name that one instead.")
        return version

    def provision(self, tools: Toolbox, wanted: Wanted) -> Installation:
        version = wanted.version and self._own(wanted.version)
        node = tools.node()
        if wanted.path:
            executable, prefix = wanted.path, wanted.path.resolve().parent
        else:
            if version == "latest" and self.generation == 1:  # the registry's latest is of the next generation
                releases = (version for version in self.versions(tools) if not re.search("[a-z]", version))
                version = max(releases, key=lambda version: [*map(int, re.findall(r"\d+", version))])
            lock = Path(__file__).with_name(f"lock-{self.generation}")
            # From 2026.9 the first run completes the install scripts, which would later read as drift.
            prefix = tools.npm_host("openclaw", lock, "openclaw", version, first_run=["openclaw", "--version"])
            executable = prefix / "node_modules/.bin/openclaw"
        answer = tools.probe([executable, "--version"])
        if not (reported := _VERSION.search(answer)):
            raise InputError(f"{executable} is not OpenClaw: its --version says {answer[:200]!r}.")
        return Installation(
            executable=executable,
            prefix=prefix,
            version=self._own(reported[0]),
            programs={**node.programs, "openclaw": executable},
            runtimes={"node": node.version},
        )

    def versions(self, tools: Toolbox) -> list[str]:
        return [version for version in tools.npm_versions("openclaw") if _generation(version) == self.generation]

    def fetch(self, tools: Toolbox, installation: Installation, artifact: Artifact) -> None:
        npm_plugins.fetch(tools, artifact, dev=True)

    def home(self, profile: Profile) -> Path:
        return profile.home / ".openclaw"

    def _file(self, profile: Profile) -> Path:
        return self.home(profile) / "openclaw.json"

    def _trace(self, profile: Profile) -> Path:
        """The debug log. It holds the model's replies and lines that users never see, so only `inspect` reads it."""
        return self.home(profile) / "debug.log"

    def environment(self, profile: Profile) -> dict[str, str]:
        own = {"OPENCLAW_NO_AUTO_UPDATE": "1", "OPENCLAW_DISABLE_BONJOUR": "1"}
        return own | (_ONE_PROCESS if profile.speed else {})

    def prepare(self, profile: Profile) -> None:
        provider = {
            "baseUrl": f"{profile.model_url}/v1",
            "apiKey": profile.model_key,
            "api": "openai-completions",
            "models": [{"id": "hostgate", "name": "hostgate"}],
        }
        agent = {
            "model": {"primary": "hostgate/hostgate"},
            "workspace": str(profile.workspace),
            "heartbeat": {"every": "0m"},
        }
        config = {
            "models": {"providers": {"hostgate": provider}, self.model_lookup: {"enabled": False}},
            "agents": {"defaults": agent},
            "gateway": {
                "mode": "local",
                "auth": {"mode": "token", "token": secrets.token_hex(24)},
                "http": {"endpoints": {"chatCompletions": {"enabled": True}}},
            },
            "update": {"checkOnStart": False},
            # Left alone, every home on the machine logs to one file in /tmp/openclaw.
            "logging": {"file": str(self._trace(profile)), "level": "debug"},
        }
        write_json(self._file(profile), merge(config, _QUICK) if profile.speed else config)

    def _command(self, profile: Profile) -> Argv:
        return launch.command(profile, Path(__file__).with_name("launch.cjs"))

    def _plugins(self, profile: Profile, *arguments: str | Path, env: dict[str, str] | None = None) -> None:
        argv = [*self._command(profile), "plugins", *arguments]
        profile.run(argv, env=self.environment(profile) | (env or {})).check()

    def install(self, profile: Profile, artifact: Artifact) -> None:
        with npm_plugins.registry(artifact) as env:
            self._plugins(profile, "install", artifact.file, *self.install_flags, env=env)

    def locate(self, profile: Profile, artifact: Artifact) -> Placement:
        paths = read_json(self._file(profile)).get("plugins", {}).get("load", {}).get("paths", ())
        linked = (profile.home / path.removeprefix("~/") for path in paths)
        return Placement(artifact.id, folder(artifact.id, self.home(profile), linked), self.home(profile))

    def configure(self, profile: Profile, plugin: Placement, settings: Json | None, host_config: Json) -> None:
        config = read_json(self._file(profile))
        if settings is not None:
            config.setdefault("plugins", {}).setdefault("entries", {}).setdefault(plugin.id, {})["config"] = settings
        if (config := merge(config, host_config)) != read_json(self._file(profile)):
            write_json(self._file(profile), config)

    def settings(self, profile: Profile, plugin: Placement) -> Json | None:
        entries = read_json(self._file(profile)).get("plugins", {}).get("entries", {})
        return dict(entries.get(plugin.id, {}).get("config", {}))

    def uninstall(self, profile: Profile, plugin: Placement) -> None:
        self._plugins(profile, "uninstall", plugin.id, "--force")

    def start(self, profile: Profile) -> AbstractContextManager[Session]:
        self._trace(profile).unlink(missing_ok=True)
        return gateway.running(profile, self._command(profile), self._file(profile), self.environment(profile))

    def inspect(self, profile: Profile, plugin: Placement, outcome: Outcome, log: Path) -> Inspection:
        return inspection(self._trace(profile), plugin.id)

    def logs(self, profile: Profile) -> Iterable[Path]:
        return ()  # the gateway's console has it all


class OpenClaw1(_OpenClaw):
    generation = 1
    install_flags = ("--force",)
    model_lookup = "pricing"


class OpenClaw2(_OpenClaw):
    generation = 2
    install_flags = ("--force", "--accept-capabilities")
    model_lookup = "catalogRefresh"
