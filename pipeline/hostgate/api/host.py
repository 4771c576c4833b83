"""The driver of a host. It does what a user would do and reports what the host says; it judges nothing."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

from hostgate.core.artifact import Artifact
from hostgate.core.host import Inspection, Installation, Outcome, Placement, Wanted
from hostgate.core.model import Json
from hostgate.recorder.dialect import Dialect
from hostgate.system.profile import Profile
from hostgate.system.toolbox import Toolbox


class Session(Protocol):
    @property
    def persistent(self) -> bool:
        """Whether one process serves many turns. If not, the home is restored between unrelated turns."""

    def ask(self, prompt: str, conversation: str | None) -> Outcome:
        """Run one turn, in a new conversation unless one is given. A failed turn is an Outcome, not an exception."""

    def reload(self) -> bool:
        """Wait until the running host has taken up what `configure` just wrote. False asks for a restart instead."""


@dataclass(frozen=True)
class ProcessPerTurn:
    """The session of a host that starts anew for each turn."""

    turn: Callable[[str, str | None], Outcome]
    persistent: bool = False

    def ask(self, prompt: str, conversation: str | None) -> Outcome:
        return self.turn(prompt, conversation)

    def reload(self) -> bool:
        return True


@dataclass(frozen=True)
class Desktop:
    """What a person needs to check a plugin in a desktop app."""

    name: str
    install: tuple[str, ...]  # the steps
    places: dict[str, str]  # host placeholders such as `plugin_data`, as they are in the user's own home


@runtime_checkable
class HasDesktop(Protocol):
    """A driver with the DESKTOP trait."""

    def desktop(self, artifact: Artifact, archive: Path) -> Desktop: ...


class Host(Protocol):
    """Keep no state on the driver: the same instance serves many profiles, and they are restored behind its back.

    `provision`, `versions` and `fetch` run in the main process and may download. All else runs with loopback only.
    A step that fails raises CommandError, as `Result.check` does; the pipeline decides whose fault that is.
    """

    format: str  # the entry point of its plugin format
    dialect: Dialect
    traits: frozenset[str]  # MCP_TOOLS, HOLDS_SETTINGS: known without installing anything
    install_method: str  # for reports, such as "hermes plugins install"
    turn_seconds: float  # roughly, for a cold turn; slow hosts start first

    def provision(self, tools: Toolbox, wanted: Wanted) -> Installation:
        """Install the host or adopt the user's copy. BlockedError says how to get one that is on no registry."""

    def versions(self, tools: Toolbox) -> list[str]:
        """The published versions that this driver can run, in any order."""

    def fetch(self, tools: Toolbox, installation: Installation, artifact: Artifact) -> None:
        """Download into `artifact.dependencies` whatever `install` will need. Siblings never come from a registry."""

    def home(self, profile: Profile) -> Path:
        """The host's own folder, `{host_home}`."""

    def environment(self, profile: Profile) -> dict[str, str]:
        """The variables that the host runs with. A target's install and set-up commands get them too."""

    def prepare(self, profile: Profile) -> None:
        """Point the bare host of an empty profile at the recorder, and stop it calling home."""

    def install(self, profile: Profile, artifact: Artifact) -> None:
        """Install by the host's own route, or upgrade in place if another version is installed."""

    def locate(self, profile: Profile, artifact: Artifact) -> Placement:
        """Where the plugin is that the host would now run, also after a target's own install command."""

    def configure(self, profile: Profile, plugin: Placement, settings: Json | None, host_config: Json) -> None:
        """Replace the plugin's settings, unless they are None, and merge `host_config` into the host's own."""

    def settings(self, profile: Profile, plugin: Placement) -> Json | None:
        """The plugin's settings as the host holds them now. None without the HOLDS_SETTINGS trait."""

    def uninstall(self, profile: Profile, plugin: Placement) -> None:
        """Remove the plugin by the host's own route."""

    def start(self, profile: Profile) -> AbstractContextManager[Session]:
        """Raises CommandError, with the host's words, if the host refuses to start."""

    def inspect(self, profile: Profile, plugin: Placement, outcome: Outcome, log: Path) -> Inspection:
        """Called after every turn, so it must be cheap. `log` holds all that was logged since the host started."""

    def logs(self, profile: Profile) -> Iterable[Path]:
        """The host's log files, beside `profile.console`. Never a transcript, nor a file that echoes settings."""
