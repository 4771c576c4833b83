"""The throwaway home in which a driver runs its host."""

import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from hostgate.core.host import Installation
from hostgate.system import process
from hostgate.system.process import Argv, Result


@dataclass
class Profile:
    """All state of a host lies under `root`, which is wiped and restored at the same path between cells."""

    root: Path
    installation: Installation
    model_url: str  # http://127.0.0.1:PORT, with no path
    model_key: str
    timeout: float
    # A folder that outlives the profile, for compile caches. None under --fresh, where no speed lever may be used.
    speed: Path | None
    # The base environment, then the target's and the case's variables. A driver's own come on top.
    env: dict[str, str] = field(default_factory=dict)
    live: bool = False  # a real model will answer some turns

    @property
    def home(self) -> Path:
        return self.root / "my home"  # the space shows up a plugin that leaves its own path unquoted

    @property
    def workspace(self) -> Path:
        return self.root / "work space"

    @property
    def console(self) -> Path:
        """The stderr of every command and all output of every server. It counts as one of the host's logs."""
        return self.root / "console.log"

    def run(
        self, argv: Argv, *, env: Mapping[str, str] | None = None, cwd: Path | None = None, stdin: str = ""
    ) -> Result:
        environment = {**self.env, **(env or {})}
        return process.run(
            argv, env=environment, cwd=cwd or self.workspace, timeout=self.timeout, stdin=stdin, log=self.console
        )

    @contextmanager
    def spawn(
        self, argv: Argv, *, env: Mapping[str, str] | None = None, cwd: Path | None = None, pipes: bool = False
    ) -> Iterator[subprocess.Popen[bytes]]:
        """Start a server. With `pipes` the caller talks to it over stdin and stdout."""
        with (
            self.console.open("ab") as console,
            process.spawn(
                argv,
                env={**self.env, **(env or {})},
                cwd=cwd or self.workspace,
                stdin=subprocess.PIPE if pipes else subprocess.DEVNULL,
                stdout=subprocess.PIPE if pipes else console,
                stderr=console,
            ) as child,
        ):
            yield child
