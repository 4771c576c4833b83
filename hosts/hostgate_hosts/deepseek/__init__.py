"""DeepSeek Harness: one process a turn. A plugin is an npm package in the headless profile, loaded through Cordis."""

import shutil
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path

from hostgate.api.host import ProcessPerTurn, Session
from hostgate.core.artifact import Artifact
from hostgate.core.host import HOLDS_SETTINGS, Inspection, Installation, Outcome, Placement, Wanted
from hostgate.core.model import Json
from hostgate.system.files import read_json, write_json
from hostgate.system.process import Result
from hostgate.system.profile import Profile
from hostgate.system.toolbox import Toolbox
from hostgate_hosts.deepseek import observing, provisioning
from hostgate_hosts.deepseek.dialect import DeepSeekDialect
from hostgate_hosts.deepseek.layers import Layers
from hostgate_hosts.node_hosts import launch, npm_plugins

# The adapter for other vendors' models is slow to import, and serves nothing until it is configured.
_IDLE_ROW = "llm-pi-ai"


class DeepSeek:
    format = "deepseek"
    dialect = DeepSeekDialect()
    traits = frozenset({HOLDS_SETTINGS})
    install_method = "dsh plugin add"
    turn_seconds = 1.5

    def provision(self, tools: Toolbox, wanted: Wanted) -> Installation:
        return provisioning.provision(tools, wanted)

    def versions(self, tools: Toolbox) -> list[str]:
        return tools.npm_versions(provisioning.PACKAGE)

    def fetch(self, tools: Toolbox, installation: Installation, artifact: Artifact) -> None:
        npm_plugins.fetch(tools, artifact, peers=False)  # a plugin's peers are the host's own packages

    def home(self, profile: Profile) -> Path:
        return profile.home / ".dsh"

    def environment(self, profile: Profile) -> dict[str, str]:
        return {
            "DSH_HOME": str(self.home(profile)),
            "DSH_TELEMETRY_DISABLED": "1",
            "DEEPSEEK_BASE_URL": profile.model_url,
            "DEEPSEEK_API_KEY": profile.model_key,
            "npm_config_update_notifier": "false",
        }

    def _layers(self, profile: Profile) -> Layers:
        return Layers(self.home(profile) / "profiles/headless")

    def _own(self, profile: Profile) -> Path:
        """The driver's files. Modules in here can import the host's packages."""
        return self.home(profile) / "profiles/.hostgate"

    def _dsh(self, profile: Profile, *arguments: str | Path, env: dict[str, str] | None = None) -> Result:
        return profile.run([*launch.command(profile), *arguments], env=self.environment(profile) | (env or {}))

    def prepare(self, profile: Profile) -> None:
        shutil.copytree(Path(__file__).with_name("rows"), self._own(profile))

    def install(self, profile: Profile, artifact: Artifact) -> None:
        with npm_plugins.registry(artifact) as env:
            self._dsh(profile, "plugin", "--profile", "headless", "add", f"file:{artifact.file}", env=env).check()
        self._layers(profile).enable(self.locate(profile, artifact).id)

    def locate(self, profile: Profile, artifact: Artifact) -> Placement:
        name = read_json(artifact.tree / "package.json")["name"]
        return Placement(name, self._layers(profile).package(name), self.home(profile))

    def configure(self, profile: Profile, plugin: Placement, settings: Json | None, host_config: Json) -> None:
        self._layers(profile).configure(plugin.id, settings, host_config)

    def settings(self, profile: Profile, plugin: Placement) -> Json | None:
        return self._layers(profile).settings(plugin.id)

    def uninstall(self, profile: Profile, plugin: Placement) -> None:
        self._layers(profile).disable(plugin.id)
        self._dsh(profile, "plugin", "--profile", "headless", "remove", plugin.id).check()

    def _turn(self, profile: Profile, prompt: str, conversation: str | None) -> Outcome:
        own, layers = self._own(profile), self._layers(profile)
        report, file = own / "report.json", own / "overlay.json"
        report.unlink(missing_ok=True)
        patches = layers.patches()
        overlay = observing.overlay(own, report, patches)
        if conversation:  # the headless app has no flag for this
            resume = {"name": str(own / "resume.mjs"), "config": {"task": prompt, "session": conversation}}
            overlay += [{"id": "headless-runner", "disabled": True}, {"insert": [{"id": "hostgate-resume", **resume}]}]
        if profile.speed and all(patch.get("id") != _IDLE_ROW for patch in patches):
            overlay.append({"id": _IDLE_ROW, "disabled": True})
        write_json(file, overlay)
        # The launcher and the app each read options up to a `--`.
        result = self._dsh(profile, "--profile", "headless", "--patch", file, "--", "--", prompt)
        session = read_json(report)["session"] if report.exists() else ""
        # Stdout is the model's reply, which must not pass for a complaint of the host.
        return Outcome(result.ok, session, f"{result.stderr}\n{result.cut_short}".strip())

    def start(self, profile: Profile) -> AbstractContextManager[Session]:
        return nullcontext(ProcessPerTurn(partial(self._turn, profile)))

    def inspect(self, profile: Profile, plugin: Placement, outcome: Outcome, log: Path) -> Inspection:
        report = self._own(profile) / "report.json"
        if not report.exists():
            return Inspection(loaded=False, detail=observing.refusal(outcome.output))
        return observing.inspection(read_json(report), plugin.id, self._layers(profile).rows(plugin.id), log)

    def logs(self, profile: Profile) -> Iterable[Path]:
        return ()
