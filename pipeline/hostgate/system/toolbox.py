"""What provisioning, builds and fetching work with. Only these steps may reach the package registries."""

import re
import shutil
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from uv import find_uv_bin

from hostgate.core.errors import InputError, MachineError
from hostgate.core.model import digest
from hostgate.system import toolchain
from hostgate.system.cache import Entry, cache_root
from hostgate.system.files import read_json, write_atomic, write_json
from hostgate.system.process import Argv, Result, run
from hostgate.system.sandbox import (
    base_environment,
    free_port,
    isolation,
    link_programs,
    proxy_environment,
    registry_environment,
)

DOWNLOAD_TIMEOUT = 1800


def check_version(version: str) -> str:
    """Refuse anything that a package manager would read as a range, a URL or a path."""
    if not re.fullmatch(r"latest|\d[\w.+-]*", version):
        raise InputError(f"'{version}' is not a host version. Give an exact one, such as 2026.8.1, or 'latest'.")
    return version


class Toolbox:
    def __init__(self, scratch: Path, say: Callable[[str], object] = lambda _: None) -> None:
        self.home = Path(tempfile.mkdtemp(prefix="tools-", dir=scratch))
        self.say = say
        self.uv = Path(find_uv_bin())
        self.entries: list[Entry] = []  # the cache entries that were asked for
        self._bin = link_programs(self.home / "bin", {"uv": self.uv})

    def provide(self, programs: Mapping[str, Path]) -> None:
        """Put programs on the PATH of later commands."""
        link_programs(self._bin, dict(programs))

    def node(self) -> toolchain.Runtime:
        """Node, which is on the PATH of later commands."""
        runtime = toolchain.node()
        self.provide(runtime.programs)
        return runtime

    def python(self, versions: str = ">=3.11") -> toolchain.Runtime:
        """Python, which is on the PATH of later commands."""
        runtime = toolchain.python(versions)
        self.provide(runtime.programs)
        return runtime

    def run(
        self,
        argv: Argv,
        *,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        timeout: float = DOWNLOAD_TIMEOUT,
    ) -> Result:
        """Run with a throwaway HOME, hostgate's download caches and the machine's way to the registries."""
        downloads = cache_root() / "downloads"
        environment = {
            **base_environment(self.home, self._bin),
            **registry_environment(),
            "npm_config_userconfig": str(Path.home() / ".npmrc"),  # it may name a mirror
            "npm_config_cache": str(downloads / "npm"),
            "npm_config_prefer_offline": "true",
            "npm_config_audit": "false",
            "npm_config_fund": "false",
            "npm_config_update_notifier": "false",
            "UV_CACHE_DIR": str(downloads / "uv"),
            "UV_PYTHON_DOWNLOADS": "never",
            "UV_LINK_MODE": "copy",  # with links, a drifted install would corrupt the download that repairs it
            "PIP_CACHE_DIR": str(downloads / "pip"),
            **(env or {}),
        }
        return run(argv, env=environment, cwd=cwd or self.home, timeout=timeout)

    def _offline(self, argv: Argv, env: Mapping[str, str] | None = None) -> str:
        home = Path(tempfile.mkdtemp(dir=self.home))
        closed = proxy_environment(f"http://127.0.0.1:{free_port()}")
        environment = {**base_environment(home, self._bin), **closed, **(env or {})}
        return run([*isolation().prefix, *argv], env=environment, cwd=home, timeout=300).check().stdout.strip()

    def probe(self, argv: Argv, *, env: Mapping[str, str] | None = None) -> str:
        """The stdout of a host command such as `--version`, run with no network.

        The answer of a host in the cache is kept, as it cannot change.
        """
        entry = next((e for e in self.entries if any(Path(arg).is_relative_to(e.path) for arg in argv)), None)
        memo = cache_root() / "speed/probes" / digest(argv, env)
        if entry and memo.exists():
            return memo.read_text(encoding="utf-8")
        answer = self._offline(argv, env)
        if entry:
            write_atomic(memo, answer)
        return answer

    def entry(self, name: str, inputs: object, fill: Callable[[Path], object]) -> Path:
        """A cached folder that depends on `inputs` alone. It is checked for drift before it is handed out."""
        entry = Entry("hosts", f"{name}-{digest(inputs)[:10]}")
        self.entries.append(entry)
        if entry.whole:
            entry.verify()
        else:
            self.say(f"installing {name}")
        return entry.ensure(fill)

    def npm_versions(self, package: str) -> list[str]:
        self.node()
        listed = self.run(["npm", "view", "--prefer-online", "--json", package, "versions"]).check().stdout
        return re.findall(r'"([^"]+)"', listed)

    def npm_version(self, package: str, wanted: str) -> str:
        """The exact version that `wanted`, which may be "latest", stands for."""
        self.node()
        if wanted == "latest":
            wanted = self.run(["npm", "view", "--prefer-online", package, "version"]).check().stdout.strip()
        return check_version(wanted)

    def npm_host(self, name: str, lock: Path, package: str, version: str | None, *, first_run: Argv = ()) -> Path:
        """Install an npm host and return its prefix. `lock` holds `package.json` and `package-lock.json`.

        The pinned version comes from the lock file, and any other one as the registry resolves it. `first_run` is a
        command of the host's, for one that completes its own installation when it first runs.
        """
        manifest = read_json(lock / "package.json")
        pinned = manifest["dependencies"][package]
        version = self.npm_version(package, version or pinned)

        def fill(prefix: Path) -> None:
            if version == pinned:
                shutil.copytree(lock, prefix, dirs_exist_ok=True)
            else:
                others = manifest["dependencies"]
                write_json(prefix / "package.json", {**manifest, "dependencies": {**others, package: version}})
            self.run(["npm", "ci" if version == pinned else "install", "--ignore-scripts"], cwd=prefix).check()
            if first_run:
                self._offline([prefix / "node_modules/.bin" / first_run[0], *first_run[1:]])

        return self.entry(f"{name}-{version}", (lock / "package-lock.json").read_text(encoding="utf-8"), fill)

    def python_host(self, name: str, lock: Path, package: str, version: str | None, *, python: str) -> Path:
        """Install a PyPI host into a virtual environment and return that. `lock` is a pinned requirements file."""
        interpreter = self.python(python).programs["python"]
        pins = lock.read_text(encoding="utf-8")
        pinned = _pin(package, pins)
        if version == "latest":
            wanted = self.home / "wanted.in"
            wanted.write_text(package, encoding="utf-8")
            resolve: Argv = [self.uv, "pip", "compile", "--no-deps", "--refresh", "--python", interpreter, wanted]
            version = _pin(package, self.run(resolve).check().stdout)
        version = check_version(version or pinned)
        requirements = ["--require-hashes", "-r", str(lock)] if version == pinned else [f"{package}=={version}"]
        return self.venv(f"{name}-{version}", interpreter, requirements, inputs=pins)

    def venv(self, name: str, interpreter: Path, requirements: list[str], *, inputs: object) -> Path:
        def fill(prefix: Path) -> None:
            self.run([self.uv, "venv", "--python", interpreter, prefix]).check()
            self.run([self.uv, "pip", "install", "--compile-bytecode", "--python", prefix, *requirements]).check()

        return self.entry(name, (inputs, interpreter), fill)


def _pin(package: str, requirements: str) -> str:
    if not (match := re.search(rf"^{re.escape(package)}==([^\s;\\]+)", requirements, re.MULTILINE)):
        raise MachineError(f"No version of {package} was found.")
    return match[1]
