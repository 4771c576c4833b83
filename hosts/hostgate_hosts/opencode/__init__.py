"""OpenCode, run as a server, because `opencode run` exits before a plugin's idle work. A plugin is an npm package."""

import platform
import shutil
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from hostgate.api.host import Session
from hostgate.core.artifact import Artifact
from hostgate.core.errors import MachineError
from hostgate.core.host import HOLDS_SETTINGS, Inspection, Installation, Outcome, Placement, Wanted
from hostgate.core.model import Json
from hostgate.system.files import read_json, write_json
from hostgate.system.profile import Profile
from hostgate.system.toolbox import Toolbox
from hostgate_hosts.node_hosts import npm_plugins
from hostgate_hosts.opencode import observing
from hostgate_hosts.opencode.config import Config
from hostgate_hosts.opencode.dialect import OpenCodeDialect
from hostgate_hosts.opencode.server import serve

_HERE = Path(__file__).parent
_PACKAGE = "opencode-ai"
_SDK = "@opencode-ai/plugin"


def _binary(prefix: Path) -> Path:
    """What the package's install script would pick, but for the build that needs no AVX2 where there is one."""
    musl = platform.system() == "Linux" and platform.libc_ver()[0] != "glibc"
    found = list(prefix.glob("node_modules/opencode-*-*/bin/opencode"))
    if not found:
        raise MachineError(f"{_PACKAGE} has no binary for {platform.system()} on {platform.machine()}.")
    return min(found, key=lambda path: (("musl" in path.parts[-3]) != musl, "baseline" not in path.parts[-3]))


class OpenCode:
    format = "opencode"
    dialect = OpenCodeDialect()
    traits = frozenset({HOLDS_SETTINGS})
    install_method = "opencode plugin"
    turn_seconds = 3.4

    def provision(self, tools: Toolbox, wanted: Wanted) -> Installation:
        sdk = tools.npm_host("opencode-sdk", _HERE / "sdk", _SDK, None)
        if wanted.path:
            executable = wanted.path.resolve()
            prefix = executable.parent
        else:
            prefix = tools.npm_host("opencode", _HERE / "lock", _PACKAGE, wanted.version)
            executable = _binary(prefix)
        programs = {"opencode": executable}
        with executable.open("rb") as file:
            if file.read(2) == b"#!":  # the npm launcher of a user's copy
                programs |= tools.node().programs
        version = tools.probe([executable, "--version"])
        return Installation(
            executable=executable, prefix=prefix, version=version, programs=programs, details={"sdk": str(sdk)}
        )

    def versions(self, tools: Toolbox) -> list[str]:
        return [version for version in tools.npm_versions(_PACKAGE) if "-" not in version]

    def fetch(self, tools: Toolbox, installation: Installation, artifact: Artifact) -> None:
        npm_plugins.fetch(tools, artifact)

    def home(self, profile: Profile) -> Path:
        return profile.home / ".config/opencode"

    def _config(self, profile: Profile) -> Config:
        return Config(self.home(profile) / "opencode.json", profile.home / ".cache/opencode/packages")

    def environment(self, profile: Profile) -> dict[str, str]:
        quiet = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "SHARE")
        speed = {"OPENCODE_MODELS_PATH": str(profile.root / "no-models.json")} if profile.speed else {}
        return {**{f"OPENCODE_DISABLE_{name}": "1" for name in quiet}, **speed}

    def prepare(self, profile: Profile) -> None:
        options = {"baseURL": f"{profile.model_url}/v1", "apiKey": profile.model_key}
        provider = {"npm": "@ai-sdk/openai-compatible", "models": {"recorder": {}}, "options": options}
        home = self.home(profile)
        write_json(home / "opencode.json", {"model": "hostgate/recorder", "provider": {"hostgate": provider}})
        write_json(profile.root / "no-models.json", {})
        # OpenCode downloads its SDK into this folder at start, unless it finds it there.
        sdk = Path(profile.installation.details["sdk"])
        for name in ("package.json", "package-lock.json"):
            shutil.copyfile(sdk / name, home / name)
        link = home / "node_modules" / _SDK
        link.parent.mkdir(parents=True)
        link.symlink_to(sdk / "node_modules" / _SDK)

    def _name(self, artifact: Artifact) -> str:
        return str(read_json(artifact.tree / "package.json")["name"])

    def install(self, profile: Profile, artifact: Artifact) -> None:
        # OpenCode keeps a package under its specifier for good, so other bytes need another one.
        tarball = profile.root / f"{artifact.sha256[:12]}.tgz"
        shutil.copyfile(artifact.file, tarball)
        spec = f"{self._name(artifact)}@file:{tarball}"
        with npm_plugins.registry(artifact) as env:
            argv = [str(profile.installation.executable), "plugin", spec, "--global", "--force"]
            profile.run(argv, env=self.environment(profile) | env).check()

    def locate(self, profile: Profile, artifact: Artifact) -> Placement:
        name = self._name(artifact)
        root = self._config(profile).root(name) or self.home(profile) / "plugins" / name
        return Placement(name, root, self.home(profile))

    def configure(self, profile: Profile, plugin: Placement, settings: Json | None, host_config: Json) -> None:
        self._config(profile).configure(plugin.id, settings, host_config)

    def settings(self, profile: Profile, plugin: Placement) -> Json | None:
        return self._config(profile).options(plugin.id)

    def uninstall(self, profile: Profile, plugin: Placement) -> None:
        self._config(profile).remove(plugin.id)  # there is no command for it

    def start(self, profile: Profile) -> AbstractContextManager[Session]:
        return serve(profile, self.environment(profile), self.dialect)

    def inspect(self, profile: Profile, plugin: Placement, outcome: Outcome, log: Path) -> Inspection:
        return observing.inspection(profile, self.environment(profile), plugin, outcome, log)

    def logs(self, profile: Profile) -> Iterable[Path]:
        return ()  # its log file is written a second late, so the server prints the same lines to the console
