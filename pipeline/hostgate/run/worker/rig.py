"""One host in one throwaway profile: install, configure, start, ask. Every step that a scenario can take is here."""

import glob
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from hostgate.api.host import Host, Session
from hostgate.core.artifact import Artifact
from hostgate.core.errors import CommandError, InputError, PluginError
from hostgate.core.host import Inspection, Outcome, Placement
from hostgate.core.model import Json
from hostgate.core.secrets import Secrets
from hostgate.core.template import render, shell_command
from hostgate.core.turn import Question, Setup, Turn
from hostgate.recorder import reading
from hostgate.recorder.proxy import RefusingProxy
from hostgate.recorder.server import Recorder
from hostgate.run.job import Job
from hostgate.run.settings import read_settings, write_settings
from hostgate.run.worker.keys import KeyWatch
from hostgate.run.worker.logs import LogWindow
from hostgate.system import janitor
from hostgate.system.files import differences
from hostgate.system.process import run, wait_until
from hostgate.system.profile import Profile
from hostgate.system.sandbox import base_environment, link_programs, proxy_environment

SURVIVOR_GRACE = 5


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    artifact: Artifact
    plugin: Placement


@contextmanager
def _blamed(condition: str, expected: str) -> Iterator[None]:
    """The bare host is known to work, so a command that fails now fails on the plugin."""
    try:
        yield
    except CommandError as error:
        raise PluginError(condition, expected, str(error)) from None


class Rig:
    def __init__(
        self,
        job: Job,
        host: Host,
        profile: Profile,
        recorder: Recorder,
        proxy: RefusingProxy,
        secrets: Secrets,
        defaults: Json,
    ) -> None:
        self.host, self.profile, self.config = host, profile, job.config
        self.defaults = defaults  # of the suites' placeholders
        self.baseline: reading.Baseline | None = None
        self.artifact: Artifact | None = None
        self.plugin: Placement | None = None
        self.setup = Setup()
        self.turns: list[Turn] = []  # every turn so far
        self.judged: list[Turn] = []  # those with the commit under test installed
        self.survivors: list[tuple[str, ...]] = []  # command lines that outlived a host with the plugin in it
        self._job, self._recorder, self._proxy = job, recorder, proxy
        self._bin = link_programs(job.folder / "bin", job.programs)
        self._keys = KeyWatch(profile.root, secrets)
        self._running = ExitStack()
        self._session: Session | None = None
        self._refusal = ""
        self._since_settings = self._since_start = LogWindow(tuple)

    def values(self) -> Json:
        """What each placeholder stands for now."""
        artifact, plugin = self.artifact or self._job.artifact, self.plugin
        places = {
            "home": self.profile.home,
            "host_home": self.host.home(self.profile),
            "host_prefix": self.profile.installation.prefix,
            "workspace": self.profile.workspace,
            "plugin_id": artifact.id,
            "plugin_root": plugin and plugin.root,
            "plugin_data": plugin and plugin.data,
            "artifact": artifact.tree,
            "python": self._job.programs.get("python"),
        }
        return {**self.defaults, **self.setup.values, **{name: place and str(place) for name, place in places.items()}}

    def _environment(self) -> dict[str, str]:
        own = render(self.config.env, self.values()) if self.artifact else {}
        return {
            **base_environment(self.profile.home, self._bin),
            **proxy_environment(self._proxy.url),
            **{name: str(value) for name, value in own.items()},
            **self.setup.env,
        }

    def _log_files(self) -> Iterator[Path]:
        yield self.profile.console
        yield from self.host.logs(self.profile)
        escaped = {
            name: glob.escape(value) if isinstance(value, str) else value for name, value in self.values().items()
        }
        for pattern in render(self.config.logs, escaped):
            yield from map(Path, glob.glob(str(self.profile.home / pattern), recursive=True))  # noqa: PTH207

    def reset(self, snapshot: Snapshot | None = None) -> None:
        """A new home: bare, or as it was after an install. Hosts tie a home to its path, so the path stays."""
        self.stop()
        janitor.remove_tree(self.profile.root)
        self.artifact, self.plugin = (snapshot.artifact, snapshot.plugin) if snapshot else (None, None)
        self.setup = Setup()
        if snapshot:
            self._copy(snapshot.folder, self.profile.root)
        self.profile.env = self._environment()
        if not snapshot:
            self.profile.workspace.mkdir()
            self.host.prepare(self.profile)
        self._since_settings = LogWindow(self._log_files)

    def _copy(self, source: Path, target: Path) -> None:
        run(["cp", "-a", source, target], env={}, cwd=self._job.folder, timeout=600).check()

    def snapshot(self) -> Snapshot:
        assert self.artifact and self.plugin
        folder = self._job.folder / f"snapshot-{self.artifact.sha256[:12]}"
        self._copy(self.profile.root, folder)
        return Snapshot(folder, self.artifact, self.plugin)

    def command(self, command: str, cwd: Path | None = None) -> str:
        """Run a command from the target file in the profile, and return its output."""
        argv = shell_command(command, self.values())
        return self.profile.run(argv, env=self.host.environment(self.profile), cwd=cwd).check().output

    def install(self, artifact: Artifact) -> None:
        """Install, or upgrade in place. No result may come from files that are not the artifact's."""
        self.stop()
        self.artifact = artifact
        self.profile.env = self._environment()
        with _blamed("installs", f"{artifact.id} {artifact.version} installs"):
            if self.config.install:
                unpacked = self.profile.root / "download"  # an installer may write beside itself
                janitor.remove_tree(unpacked)
                self._copy(artifact.tree, unpacked)
                for command in self.config.install:
                    self.command(command, unpacked)
            else:
                self.host.install(self.profile, artifact)
            self.plugin = self.host.locate(self.profile, artifact)
            self.profile.env = self._environment()
            for command in self.config.setup:
                self.command(command, self.plugin.root)
        if drift := differences(artifact.tree, self.plugin.root):
            raise PluginError("installed-files", "the installed files equal the artifact", "; ".join(drift[:10]))
        self._since_settings = LogWindow(self._log_files)

    def uninstall(self) -> None:
        assert self.plugin
        self.stop()
        with _blamed("uninstalls", "the plugin uninstalls"):
            self.host.uninstall(self.profile, self.plugin)
        self.plugin = None

    @property
    def settings_file(self) -> Path | None:
        if not self.config.config_file:
            return None
        path = (self.profile.home / str(render(self.config.config_file, self.values()))).resolve()
        if not path.is_relative_to(self.profile.root):
            raise InputError(f"`config_file` leads to {path}, outside the throwaway home. Start it with {{home}}.")
        return path

    def wanted_settings(self) -> Json:
        old = self.config.previous_config if self.artifact is self._job.previous else None
        return dict(render(self.config.config if old is None else old, self.values()))

    def settings(self) -> Json | None:
        """The plugin's settings as they are stored now."""
        assert self.plugin
        file = self.settings_file
        return read_settings(file) if file else self.host.settings(self.profile, self.plugin)

    def configure(self, setup: Setup) -> None:
        """Write a case's settings. A running host takes them up if it can, and is stopped if it cannot."""
        assert self.plugin
        self.setup = setup
        environment, file = self._environment(), self.settings_file
        if setup.cold or file or environment != self.profile.env or not self.persistent:
            self.stop()
        self.profile.env = environment
        self._since_settings = LogWindow(self._log_files)
        if file:
            write_settings(file, self.wanted_settings())
        with _blamed("configures", "the host takes the plugin's settings"):
            held = None if file else self.wanted_settings()
            self.host.configure(self.profile, self.plugin, held, render(self.config.host_config, self.values()))
        self._keys.accept()
        if self._session and not self._session.reload():
            self.stop()

    @property
    def persistent(self) -> bool:
        """Whether a host is running that can serve more turns."""
        return self._session is not None and self._session.persistent

    @property
    def _under_test(self) -> bool:
        return self.plugin is not None and self.artifact is not self._job.previous

    def start(self) -> None:
        self._since_start = LogWindow(self._log_files)
        try:
            self._session = self._running.enter_context(self.host.start(self.profile))
        except CommandError as error:
            self._refusal = str(error)

    def stop(self, grace: float = SURVIVOR_GRACE) -> None:
        """End the host, and note and end whatever outlives it."""
        self._session = None
        self._running.close()
        if not wait_until(lambda: not janitor.descendants(), grace, 0.1):
            if self._under_test:
                self.survivors += janitor.command_lines(janitor.descendants())
            for _ in range(10):  # a process can fork between the search and the kill
                janitor.kill(janitor.descendants())

    def ask(self, question: Question, conversation: str | None = None, *, label: str = "") -> Turn:
        """Run one turn, starting the host if it is not running. So a restart is `stop` and then `ask`."""
        began, attempts = time.monotonic(), len(self._proxy.attempts)
        if not self.persistent:
            self._running.close()
            self.start()
        alive: list[tuple[tuple[str, ...], ...]] = [()]
        forbidden = (self.baseline.tools if self.baseline else set()) - set(self._job.target.live.allow_tools)

        def note_processes() -> None:
            alive.append(janitor.command_lines(janitor.descendants()))

        with self._recorder.record(question, note_processes, forbidden) as seen:
            if self._session:
                outcome = self._session.ask(question.prompt, conversation)
            else:
                outcome = Outcome(completed=False, output=self._refusal)
        inspection = Inspection(loaded=False, detail="it is not installed")
        if self.plugin:
            since_start = self._since_start.save(self._job.folder / "since-start.log")
            inspection = self.host.inspect(self.profile, self.plugin, outcome, since_start)
        else:
            self._keys.accept()
        log = self._since_settings.save(self._job.folder / f"turn-{len(self.turns) + 1}.log")
        with log.open("a", encoding="utf-8", errors="replace") as file:
            file.write(inspection.log)
        dialect, requests = self.host.dialect, tuple(seen.requests)
        baseline = self.baseline or reading.Baseline.of(dialect, requests, question.prompt)
        tools = reading.offered(dialect, requests)
        turn = Turn(
            label=label or self._describe(),
            question=question,
            outcome=outcome,
            inspection=inspection,
            requests=requests,
            tools=tools,
            added_tools=tuple(tool for tool in tools if tool.name not in baseline.tools),
            injected=baseline.injected(dialect, requests, question.prompt),
            calls=reading.calls(dialect, requests, outcome.failed_calls),
            reply=seen.reply,
            processes=alive[-1],
            outside=tuple(self._proxy.attempts[attempts:]),
            leaked_to=tuple(self._keys.leaks()) if self.plugin else (),
            refused=tuple(seen.refused),
            log=log,
            seconds=time.monotonic() - began,
        )
        self.turns.append(turn)
        if self._under_test:
            self.judged.append(turn)
        return turn

    def _describe(self) -> str:
        if not (self.plugin and self.artifact):
            return "no plugin"
        chosen = {**self.setup.values, **self.setup.env}
        return ", ".join([f"{self.artifact.id} {self.artifact.version}", *(f"{k}={v}" for k, v in chosen.items())])
