"""What WorkBuddy, Claude Code and Codex share: a plugin comes from a marketplace, and is hooks and MCP servers."""

import json
import platform
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from pathlib import Path

from hostgate.api.host import ProcessPerTurn, Session
from hostgate.core.artifact import Artifact
from hostgate.core.errors import InputError, MachineError
from hostgate.core.host import MCP_TOOLS, Inspection, Installation, McpServer, Outcome, Placement, Wanted
from hostgate.core.model import Json
from hostgate.core.text import excerpt
from hostgate.system.process import Argv, Result
from hostgate.system.profile import Profile
from hostgate.system.toolbox import Toolbox
from hostgate_hosts.formats.marketplace import MarketplaceFormat

MCP_WAIT_SECONDS = 30  # as long as the hosts themselves give a server to start


def npm_platform() -> str:
    """The end of the name of the npm package that holds this machine's binary."""
    return f"{sys.platform}-{'arm64' if platform.machine() in ('arm64', 'aarch64') else 'x64'}"


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def events(text: str) -> Iterator[Json]:
    """The lines that are JSON objects."""
    for line in text.split("\n"):
        with suppress(ValueError):
            if isinstance(event := json.loads(line), dict):
                yield event


def inspection(listed: str, problems: Iterable[str], servers: Iterable[McpServer], log: str = "") -> Inspection:
    """`listed` is the host's word that it took the plugin up, and `problems` are its words on hooks that crashed.

    These hosts import no plugin code, so an import error shows only as a hook or a local server that dies.
    """
    mcp = tuple(servers)
    dead = (f"the MCP server {server.name} failed" for server in mcp if server.argv and server.state == "failed")
    wrong = [*problems, *dead] or ([] if listed else ["the host does not list the plugin"])
    return Inspection(not wrong, excerpt("; ".join(dict.fromkeys(wrong)), 1500) or listed, mcp, log)


class MarketplaceHost:
    """An npm host that starts anew for each turn. `Placement.id` is the host's own PLUGIN@MARKETPLACE."""

    traits = frozenset({MCP_TOOLS})
    format: str
    layout: MarketplaceFormat
    package: str
    lock: Path
    command: str
    binary: str  # a glob in node_modules
    oldest: str
    folder: str  # in HOME
    calls_home: tuple[str, ...] = ()

    def provision(self, tools: Toolbox, wanted: Wanted) -> Installation:
        node = tools.node()
        if executable := wanted.path:
            prefix = executable.resolve().parent
        else:
            prefix = tools.npm_host(self.format, self.lock, self.package, wanted.version)
            if not (executable := next((prefix / "node_modules").glob(self.binary), None)):
                raise MachineError(f"{self.package} has no program for {npm_platform()}. Pass --host-path.")
        said = tools.probe([executable, "--version"])
        if not (version := re.search(r"\d+\.\d+\.\d+", said)):
            raise InputError(f"{executable} --version printed {excerpt(said)!r}. Name the `{self.command}` program.")
        if _numbers(version[0]) < _numbers(self.oldest):
            raise InputError(f"hostgate cannot drive {self.command} {version[0]}. Use {self.oldest} or later.")
        return Installation(
            executable=executable,
            prefix=prefix,
            version=version[0],
            programs={self.command: executable, **node.programs},
            runtimes={"node": node.version},
            calls_home=self.calls_home,
        )

    def versions(self, tools: Toolbox) -> list[str]:
        released = (version for version in tools.npm_versions(self.package) if re.fullmatch(r"[\d.]+", version))
        return [version for version in released if _numbers(version) >= _numbers(self.oldest)]

    def fetch(self, tools: Toolbox, installation: Installation, artifact: Artifact) -> None:
        """The host copies a plugin and installs nothing for it, so the plugin must hold all that it needs."""

    def home(self, profile: Profile) -> Path:
        return profile.home / self.folder

    def environment(self, profile: Profile) -> dict[str, str]:
        raise NotImplementedError

    def launcher(self, profile: Profile) -> Argv:
        return [profile.installation.executable]

    def run(self, profile: Profile, *arguments: str | Path, env: dict[str, str] | None = None) -> Result:
        return profile.run([*self.launcher(profile), *arguments], env=self.environment(profile) | (env or {}))

    def key(self, artifact: Artifact) -> str:
        return f"{artifact.id}@{self.layout.marketplace(artifact.unpacked).get('name')}"

    def placement(self, profile: Profile, key: str, root: Path) -> Placement:
        return Placement(key, root, self.home(profile) / "plugins/data" / re.sub(r"[^\w-]", "-", key, flags=re.ASCII))

    def settings(self, profile: Profile, plugin: Placement) -> Json | None:
        return None

    def turn(self, profile: Profile, prompt: str, conversation: str | None) -> Outcome:
        raise NotImplementedError

    def start(self, profile: Profile) -> AbstractContextManager[Session]:
        return nullcontext(ProcessPerTurn(partial(self.turn, profile)))
