"""Hermes: one process a turn. A plugin is a memory provider or a general plugin, installed from a git repository."""

import json
import platform
import re
import sysconfig
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path

import yaml

from hostgate.api.format import folder_reader
from hostgate.api.host import ProcessPerTurn, Session
from hostgate.core.artifact import Artifact
from hostgate.core.errors import InputError, PluginError
from hostgate.core.host import Inspection, Installation, Outcome, Placement, Wanted
from hostgate.core.model import Json, merge
from hostgate.recorder.dialect import Dialect
from hostgate.system.files import write_atomic, write_json
from hostgate.system.process import Result
from hostgate.system.profile import Profile
from hostgate.system.toolbox import Toolbox
from hostgate_hosts.formats.manifests import load, table
from hostgate_hosts.hermes import loading
from hostgate_hosts.hermes.dialect import HermesDialect
from hostgate_hosts.publishing import publish
from hostgate_hosts.python_hosts import launch, overlay
from hostgate_hosts.python_hosts.interpreter import Interpreter, describe

PACKAGE = "hermes-agent"
PYTHONS = ">=3.11,<3.14"
PRELOAD = ("openai", "openai.resources.chat", "httpcore", "requests", "prompt_toolkit", "rich.console", "yaml")


def _pythons() -> str:
    """Leave out this interpreter if it was built without optimisations, which would cost a fifth of each turn."""
    optimised = "--enable-optimizations" in (sysconfig.get_config_var("CONFIG_ARGS") or "")
    return PYTHONS if optimised else f"{PYTHONS},!={platform.python_version()}"


class Hermes:
    format = "hermes"
    dialect: Dialect = HermesDialect()
    traits = frozenset[str]()
    install_method = "hermes plugins install"
    turn_seconds = 2.0

    def provision(self, tools: Toolbox, wanted: Wanted) -> Installation:
        if not (executable := wanted.path):
            lock = Path(__file__).with_name("requirements.txt")
            executable = tools.python_host("hermes", lock, PACKAGE, wanted.version, python=_pythons()) / "bin/hermes"
        host = describe(tools, executable, "hermes_cli")
        if PACKAGE not in host.packages or "hermes_cli" not in host.origins:
            raise InputError(f"{executable} is not Hermes: {host.prefix} has no {PACKAGE}. Give its `hermes` command.")
        if (secrets := host.origins["hermes_cli"].parent.with_name(".env")).exists():
            raise InputError(f"Hermes would load the keys in {secrets}, whatever its home. Give a copy without it.")
        return Installation(
            executable=executable,
            prefix=host.prefix,
            version=re.findall(r"Hermes Agent v(\S+)", tools.probe([executable, "--version"]))[0],
            programs={"hermes": executable},
            runtimes={"python": host.version},
            details=host.details,
        )

    def versions(self, tools: Toolbox) -> list[str]:
        python = tools.python(_pythons()).programs["python"]
        pip = tools.venv("pip", python, ["pip>=25.1"], inputs="pip") / "bin/pip"  # uv cannot list versions
        return list(json.loads(tools.run([pip, "index", "versions", "--json", PACKAGE]).check().stdout)["versions"])

    def fetch(self, tools: Toolbox, installation: Installation, artifact: Artifact) -> None:
        declared = table(load(folder_reader(artifact.tree), "plugin.yaml")).get("pip_dependencies") or []
        if declared in ("null", "~"):  # manifests are read as text
            declared = []
        if not isinstance(declared, list):
            raise PluginError("dependencies", "`pip_dependencies` in plugin.yaml is a list", repr(declared))
        overlay.fetch(tools, Interpreter.of(installation), PACKAGE, artifact, list(map(str, declared)))

    def home(self, profile: Profile) -> Path:
        return profile.home / ".hermes"

    def environment(self, profile: Profile) -> dict[str, str]:
        variables = {"HERMES_HOME": str(self.home(profile)), **launch.environment(profile)}
        if profile.speed:
            variables["HERMES_SKIP_SSL_GUARD"] = "1"
        if any(not loading.is_provider(folder) for folder in self.home(profile).glob("plugins/*/")):
            variables["HERMES_PLUGINS_DEBUG"] = "1"  # nothing else says that a general plugin loaded
        return variables

    def _hermes(self, profile: Profile, *arguments: str) -> Result:
        return launch.run(profile, arguments, self.environment(profile), PRELOAD, light=arguments[0] != "chat")

    def _config(self, profile: Profile) -> Json:
        return dict(yaml.safe_load((self.home(profile) / "config.yaml").read_bytes()))

    def _write_config(self, profile: Profile, config: Json) -> None:
        write_atomic(self.home(profile) / "config.yaml", yaml.safe_dump(config, sort_keys=False))

    def prepare(self, profile: Profile) -> None:
        launch.prepare(profile)
        model = {"provider": "custom", "default": "hostgate", "base_url": f"{profile.model_url}/v1"}
        config: Json = {
            # Without a context length Hermes downloads a model catalogue.
            "model": model | {"api_key": profile.model_key, "context_length": 128000},
            "agent": {"api_max_retries": 1},
            "security": {"allow_lazy_installs": False, "tirith_enabled": False},
        }
        quick = {"model": {"ollama_num_ctx": 0}, "agent": {"environment_probe": False}}
        self._write_config(profile, merge(config, quick) if profile.speed else config)
        checked = {"ts": time.time(), "behind": 0, "rev": None, "ver": profile.installation.version}
        write_json(self.home(profile) / ".update_check", checked)

    def install(self, profile: Profile, artifact: Artifact) -> None:
        self._hermes(profile, "plugins", "install", publish(profile, artifact).as_uri(), "--enable", "--force").check()
        if not loading.is_provider(artifact.tree):
            self._deselect(profile, artifact.id)
        elif table(self._config(profile), "memory").get("provider") != artifact.id:
            self._hermes(profile, "config", "set", "memory.provider", artifact.id).check()

    def _deselect(self, profile: Profile, name: str) -> None:
        config = self._config(profile)
        if table(config, "memory").get("provider") == name:
            del config["memory"]["provider"]
            self._write_config(profile, config)

    def locate(self, profile: Profile, artifact: Artifact) -> Placement:
        overlay.place_dependencies(profile, artifact)  # here, as a target's own install command needs them too
        return Placement(artifact.id, self.home(profile) / "plugins" / artifact.id, self.home(profile))

    def configure(self, profile: Profile, plugin: Placement, settings: Json | None, host_config: Json) -> None:
        if host_config:
            self._write_config(profile, merge(self._config(profile), host_config))

    def settings(self, profile: Profile, plugin: Placement) -> Json | None:
        return None

    def uninstall(self, profile: Profile, plugin: Placement) -> None:
        self._hermes(profile, "plugins", "remove", plugin.id).check()
        # That removes the files alone, and leaves the plugin selected and enabled.
        self._deselect(profile, plugin.id)
        config = self._config(profile)
        enabled = [name for name in table(config, "plugins").get("enabled") or () if name != plugin.id]
        self._write_config(profile, merge(config, {"plugins": {"enabled": enabled}}))
        overlay.clear(profile)

    def _turn(self, profile: Profile, prompt: str, conversation: str | None) -> Outcome:
        resume = ["--resume", conversation] if conversation else []
        result = self._hermes(profile, "chat", "-Q", *resume, f"--query={prompt}")
        sessions = re.findall(r"(?m)^session_id: (\S+)", result.stderr)
        return Outcome(
            result.ok, sessions[-1] if sessions else "", re.sub(r"(?m)^\[plugins\] DEBUG .*\n?", "", result.output)
        )

    def start(self, profile: Profile) -> AbstractContextManager[Session]:
        return nullcontext(ProcessPerTurn(partial(self._turn, profile)))

    def inspect(self, profile: Profile, plugin: Placement, outcome: Outcome, log: Path) -> Inspection:
        return loading.inspect(plugin, log)

    def logs(self, profile: Profile) -> Iterable[Path]:
        return [self.home(profile) / "logs/agent.log"]
