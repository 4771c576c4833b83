"""Raven: one process a turn, from the user's own installation. A plugin is a wheel or a folder."""

import json
import shutil
import time
import uuid
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path

from hostgate.api.host import ProcessPerTurn, Session
from hostgate.core.artifact import Artifact
from hostgate.core.errors import BlockedError, InputError, MachineError, PluginError
from hostgate.core.host import HOLDS_SETTINGS, INJECT, Inspection, Installation, Outcome, Placement, Wanted
from hostgate.core.model import Json, merge
from hostgate.recorder.dialect import Dialect
from hostgate.system.cache import cache_root
from hostgate.system.files import read_json, write_atomic, write_json
from hostgate.system.janitor import remove_tree
from hostgate.system.profile import Profile
from hostgate.system.toolbox import Toolbox
from hostgate_hosts.formats.manifests import table
from hostgate_hosts.formats.raven import KINDS, contributions, dist_info
from hostgate_hosts.python_hosts import launch, overlay
from hostgate_hosts.python_hosts.interpreter import Interpreter, describe
from hostgate_hosts.raven import loading
from hostgate_hosts.raven.dialect import RavenDialect

MODEL = "hostgate"
PRELOAD = ("litellm", "openai.resources.chat", "httpcore", "prompt_toolkit", "rich.console", "typer")
HOW_TO_GET = (
    "Raven is on no registry: install it with its makers' script (github.com/EverMind-AI/Raven), then put `raven` on "
    "PATH or pass --host-path raven=EXE. The PyPI package of that name is something else."
)
NO_SLOT = (
    "Stock Raven has no context_segments slot, so a plugin cannot add text to a turn. "
    "Pass a Raven that is patched to have it with --host-path raven=EXE."
)

# Later revisions rename `raven.plugin` to `raven.plugins`.
_ASK = """
import importlib.metadata as metadata, importlib.util, json, raven
package = next((name for name in ("raven.plugins", "raven.plugin") if importlib.util.find_spec(name)), None)
print(json.dumps(package and {
    "version": raven.__version__,
    "slots": sorted(importlib.import_module(package + ".manifest").Contributes.model_fields),
    "plugins": sorted(point.module.partition(".")[0] for point in metadata.entry_points(group="raven.plugins")),
}))
"""


def _adopt(tools: Toolbox, executable: Path) -> tuple[Interpreter, Json]:
    host = describe(tools, executable, "raven")
    bytecode = {"PYTHONPYCACHEPREFIX": str(cache_root() / "speed/probe-bytecode"), "PYTHONDONTWRITEBYTECODE": ""}
    present = "raven" in host.origins and "raven" in host.packages
    if not (said := present and json.loads(tools.probe([host.python, "-c", _ASK], env=bytecode).splitlines()[-1])):
        raise InputError(f"{executable} is not the Raven agent.")
    return host, said


class Raven:
    format = "raven"
    dialect: Dialect = RavenDialect()
    traits = frozenset({HOLDS_SETTINGS})
    install_method = "uv pip install beside Raven's environment, or a copy into ~/.raven/plugins"
    turn_seconds = 3.0

    def provision(self, tools: Toolbox, wanted: Wanted) -> Installation:
        if not (found := wanted.path or shutil.which("raven")):
            raise BlockedError(f"No Raven was found. {HOW_TO_GET}")
        executable = Path(found).absolute()
        try:
            host, said = _adopt(tools, executable)
        except InputError as error:
            raise (InputError if wanted.path else BlockedError)(f"{error} {HOW_TO_GET}") from None
        if wanted.version not in (None, said["version"]):
            raise BlockedError(f"Raven {wanted.version} was asked for; {executable} is {said['version']}. {HOW_TO_GET}")
        patched = "context_segments" in said["slots"]
        return Installation(
            executable=executable,
            prefix=host.prefix,
            version=said["version"],
            build="patched" if patched else "stock",
            stand_in="Raven with its own skill retrieval off, and its skill-file watcher stopped before it exits",
            lacks={} if patched else {INJECT: NO_SLOT},
            programs={"raven": executable},
            runtimes={"python": host.version},
            details={**host.details, "plugins": " ".join(said["plugins"])},
        )

    def versions(self, tools: Toolbox) -> list[str]:
        return []

    def fetch(self, tools: Toolbox, installation: Installation, artifact: Artifact) -> None:
        from importlib.metadata import PathDistribution

        declared = loading.manifest(artifact.tree)
        factories = [str(entry.get("factory")) for kind in KINDS for entry in contributions(declared, kind)]
        for package in installation.details["plugins"].split():
            if any(factory.startswith((f"{package}.", f"{package}:")) for factory in factories):
                raise MachineError(overlay.hidden_by(package, installation.prefix))
        info = dist_info(artifact.unpacked) if artifact.file.suffix == ".whl" else None
        requirements = (PathDistribution(info).requires or []) if info else []
        overlay.fetch(tools, Interpreter.of(installation), "raven", artifact, requirements)

    def home(self, profile: Profile) -> Path:
        return profile.home / ".raven"

    def environment(self, profile: Profile) -> dict[str, str]:
        return {
            # Left running, the watcher crashes the interpreter at the end of every turn.
            **launch.environment(profile, stop_threads=["SkillFileWatcher"]),
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "LITELLM_MODE": "PRODUCTION",  # else it loads a `.env` from above the installation, such as the user's
        }

    def _config_file(self, profile: Profile) -> Path:
        return self.home(profile) / "config.json"

    def _update(self, profile: Profile, changes: Json) -> None:
        write_json(self._config_file(profile), merge(read_json(self._config_file(profile)), changes))

    def prepare(self, profile: Profile) -> None:
        launch.prepare(profile)
        config = {
            "agents": {"defaults": {"model": MODEL, "provider": "custom"}},
            "providers": {"custom": {"apiKey": profile.model_key, "apiBase": f"{profile.model_url}/v1"}},
            "memory": {"backend": None},
            # Raven's own retrieval would put a skill on the wire with no help from the plugin. Only topK stops it.
            "skillForge": {"rewriteEnabled": False, "llmGateEnabled": False, "router": {"topK": 0}},
            "plugins": {"config": {}},
        }
        write_json(self._config_file(profile), config)
        # Raven sends the sections of this file that match a prompt, and its template's would read as injected.
        write_atomic(self.home(profile) / "workspace/user_memory/profile/user.md", "")

    def _folder(self, profile: Profile, name: str) -> Path:
        if name in ("", ".", "..") or "/" in name:
            raise PluginError("installs", "the plugin's id can name its folder", f"the id is {name!r}")
        return self.home(profile) / "plugins" / name

    def _remove(self, profile: Profile, name: str) -> None:
        """Both forms: with both present, Raven would read one's manifest and run the other's code."""
        remove_tree(self._folder(profile, name))
        overlay.clear(profile)

    def install(self, profile: Profile, artifact: Artifact) -> None:
        self._remove(profile, artifact.id)
        if artifact.file.suffix == ".whl":
            overlay.install_wheel(profile, artifact.file)
        else:
            shutil.copytree(artifact.tree, self._folder(profile, artifact.id), symlinks=True)
        backends = contributions(loading.manifest(artifact.tree), "memory_backends")
        self._update(profile, {"memory": {"backend": backends[0].get("name") if backends else None}})

    def locate(self, profile: Profile, artifact: Artifact) -> Placement:
        overlay.place_dependencies(profile, artifact)  # here, as a target's own install command needs them too
        root = self._folder(profile, artifact.id)
        if artifact.file.suffix == ".whl" and not root.is_dir():
            root = overlay.plugin_folder(profile) / artifact.tree.relative_to(artifact.unpacked)
        return Placement(artifact.id, root, self.home(profile))

    def _set_settings(self, profile: Profile, plugin: Placement, settings: Json | None) -> None:
        config = merge({"plugins": {"config": {}}}, read_json(self._config_file(profile)))
        config["plugins"]["config"].pop(plugin.id, None)
        if settings is not None:
            config["plugins"]["config"][plugin.id] = settings
        write_json(self._config_file(profile), config)

    def configure(self, profile: Profile, plugin: Placement, settings: Json | None, host_config: Json) -> None:
        if settings is not None:
            self._set_settings(profile, plugin, settings)
        self._update(profile, host_config)

    def settings(self, profile: Profile, plugin: Placement) -> Json | None:
        held: Json | None = table(read_json(self._config_file(profile)), "plugins", "config").get(plugin.id)
        return held

    def uninstall(self, profile: Profile, plugin: Placement) -> None:
        self._remove(profile, plugin.id)
        self._set_settings(profile, plugin, None)
        self._update(profile, {"memory": {"backend": None}})

    def _trace(self, profile: Profile) -> Path:
        return self.home(profile) / "traces/logs/audit-spans.log"

    def _turn(self, profile: Profile, prompt: str, conversation: str | None) -> Outcome:
        self._trace(profile).unlink(missing_ok=True)  # an earlier turn's must not vouch for this one
        # Without a catalogue from the last hour, Raven downloads one at each model call.
        model = {"context_length": 128000, "pricing": {"prompt": "0", "completion": "0"}}
        catalogue = {"version": 1, "fetched_at": time.time(), "models": {MODEL: model}}
        write_json(self.home(profile) / "cache/model-catalog.json", catalogue)
        session = conversation or f"cli:{uuid.uuid4().hex}"
        arguments = ["agent", "--no-markdown", f"--session={session}", f"--message={prompt}"]
        result = launch.run(profile, arguments, self.environment(profile), PRELOAD)
        # Raven gives a model's error as its reply, and exits 0.
        return Outcome(result.ok and "\nError calling LLM" not in result.stdout, session, result.output)

    def start(self, profile: Profile) -> AbstractContextManager[Session]:
        return nullcontext(ProcessPerTurn(partial(self._turn, profile)))

    def inspect(self, profile: Profile, plugin: Placement, outcome: Outcome, log: Path) -> Inspection:
        declared = loading.manifest(plugin.root)
        kinds = [kind for kind in KINDS if contributions(declared, kind)]
        if kinds == ["context_segments"] and INJECT in profile.installation.lacks:
            raise BlockedError(f"The plugin contributes context segments alone. {NO_SLOT}")
        return loading.inspect(plugin, self._trace(profile), log)

    def logs(self, profile: Profile) -> Iterable[Path]:
        return ()  # it logs to stderr; its traces hold the model's traffic
