"""Hermes: one process a turn. A plugin is a memory provider, installed from a git repository."""

import re
import shutil
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path

import yaml

from hostgate.api.host import ProcessPerTurn, Session
from hostgate.core.artifact import Artifact
from hostgate.core.host import Inspection, Installation, Outcome, Placement, Wanted
from hostgate.core.model import Json, merge
from hostgate.recorder.dialect import Dialect
from hostgate.system.files import grep, write_json
from hostgate.system.process import Result
from hostgate.system.profile import Profile
from hostgate.system.toolbox import Toolbox


class Hermes:
    format = "hermes"
    dialect = Dialect()
    traits = frozenset[str]()
    install_method = "hermes plugins install"
    turn_seconds = 4.0

    def provision(self, tools: Toolbox, wanted: Wanted) -> Installation:
        lock = Path(__file__).with_name("requirements.txt")
        prefix = tools.python_host("hermes", lock, "hermes-agent", wanted.version, python=">=3.11,<3.14")
        executable = prefix / "bin/hermes"
        version = re.findall(r"\d+\.\d+\.\d+", tools.probe([executable, "--version"]))[0]
        return Installation(executable=executable, prefix=prefix, version=version, programs={"hermes": executable})

    def fetch(self, tools: Toolbox, installation: Installation, artifact: Artifact) -> None:
        pass

    def home(self, profile: Profile) -> Path:
        return profile.home / ".hermes"

    def environment(self, profile: Profile) -> dict[str, str]:
        return {"HERMES_HOME": str(self.home(profile))}

    def _hermes(self, profile: Profile, *arguments: str) -> Result:
        return profile.run([profile.installation.executable, *arguments], env=self.environment(profile))

    def prepare(self, profile: Profile) -> None:
        model = {"provider": "custom", "default": "hostgate", "base_url": f"{profile.model_url}/v1"}
        config = {
            "model": model | {"api_key": profile.model_key, "context_length": 128000, "ollama_num_ctx": 0},
            "agent": {"environment_probe": False, "api_max_retries": 1},
            "security": {"allow_lazy_installs": False, "tirith_enabled": False},
        }
        write_json(self.home(profile) / "config.yaml", config)
        checked = {"ts": time.time(), "behind": 0, "rev": None, "ver": profile.installation.version}
        write_json(self.home(profile) / ".update_check", checked)

    def install(self, profile: Profile, artifact: Artifact) -> None:
        repository = profile.root / f"repository-{artifact.sha256[:8]}"
        shutil.copytree(artifact.tree, repository, dirs_exist_ok=True)
        for step in (["init"], ["add", "-Af"], ["-c", "user.name=h", "-c", "user.email=h@invalid", "commit", "-mx"]):
            profile.run(["git", *step], cwd=repository).check()
        self._hermes(profile, "plugins", "install", repository.as_uri(), "--enable", "--force").check()
        self._hermes(profile, "config", "set", "memory.provider", artifact.id).check()

    def locate(self, profile: Profile, artifact: Artifact) -> Placement:
        return Placement(artifact.id, self.home(profile) / "plugins" / artifact.id, self.home(profile))

    def configure(self, profile: Profile, plugin: Placement, settings: Json | None, host_config: Json) -> None:
        file = self.home(profile) / "config.yaml"
        write_json(file, merge(yaml.safe_load(file.read_bytes()), host_config))

    def settings(self, profile: Profile, plugin: Placement) -> Json | None:
        return None

    def uninstall(self, profile: Profile, plugin: Placement) -> None:
        self._hermes(profile, "plugins", "remove", plugin.id).check()

    def _turn(self, profile: Profile, prompt: str, conversation: str | None) -> Outcome:
        resume = ["--resume", conversation] if conversation else []
        result = self._hermes(profile, "chat", "-Q", *resume, f"--query={prompt}")
        session = re.search(r"session_id: (\S+)", result.stderr)
        return Outcome(result.ok, session[1] if session else "", result.output)

    def start(self, profile: Profile) -> AbstractContextManager[Session]:
        return nullcontext(ProcessPerTurn(partial(self._turn, profile)))

    def inspect(self, profile: Profile, plugin: Placement, outcome: Outcome, log: Path) -> Inspection:
        line = next(grep(log, re.compile(f"Memory provider '{re.escape(plugin.id)}' activated")), "")
        return Inspection(loaded=bool(line), detail=line or "Hermes did not log that the provider was activated")

    def logs(self, profile: Profile) -> Iterable[Path]:
        return [self.home(profile) / "logs/agent.log"]
