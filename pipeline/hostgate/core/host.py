"""What a driver tells the pipeline about its host."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from hostgate.core.model import Model

INJECT = "inject"
"""The capability to let a plugin add text to a turn."""
MCP_TOOLS = "mcp-tools"
"""The trait of a host on which a plugin's tools arrive over MCP."""
HOLDS_SETTINGS = "holds-settings"
"""The trait of a host that keeps a plugin's settings in its own configuration."""
DESKTOP = "desktop"
"""The trait of a driver that stands in for a desktop app, which a person can check by hand."""


class Wanted(Model):
    """Which copy of a host to run. With neither field, the pinned one."""

    version: str | None = None  # exact, or "latest"
    path: Path | None = None


class Installation(Model):
    executable: Path
    prefix: Path
    version: str  # as the host itself reports it
    build: str = "stock"
    stand_in: str = ""  # set if this is not the program that users run, such as "CodeBuddy CLI, stand-in for WorkBuddy"
    lacks: dict[str, str] = {}  # capability: what would bring it
    programs: dict[str, Path] = {}  # put on the host's PATH under these names
    runtimes: dict[str, str] = {}  # name: version
    calls_home: tuple[str, ...] = ()  # addresses that the host itself tries, whatever it is told
    details: dict[str, str] = {}  # the driver's own notes to itself


@dataclass(frozen=True)
class Placement:
    """Where the host put a plugin."""

    id: str
    root: Path  # the files that run; they must equal `Artifact.tree`
    data: Path  # the plugin's own folder, which outlives an upgrade


@dataclass(frozen=True)
class Outcome:
    """How the host itself says that a turn ended."""

    completed: bool
    conversation: str = ""  # pass it to `ask` to go on in the same session
    output: str = ""  # for `inspect` and for failure messages
    failed_calls: frozenset[str] = frozenset()  # the ids of tool calls that failed, where the wire does not say


@dataclass(frozen=True)
class McpServer:
    name: str
    state: Literal["connected", "failed", "pending"]
    starts: int = 1  # how often the host launched it for the turn
    # How the host launches it. `argv` is empty for a server that is reached by URL.
    argv: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)  # all of it
    cwd: Path | None = None

    @property
    def out_of_reach(self) -> bool:
        """It lives at a URL where nothing answers in the sandbox, which says nothing about the plugin."""
        return self.state == "failed" and not self.argv


@dataclass(frozen=True)
class Inspection:
    """The host's own view of a plugin after a turn."""

    loaded: bool
    detail: str = ""  # the host's words that show it
    mcp: tuple[McpServer, ...] = ()
    log: str = ""  # plugin output that is in no log file and not on the host's stderr
