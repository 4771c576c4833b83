"""A plugin's Python packages. They lie in the profile, behind the host's own, whose versions therefore hold."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from uv import find_uv_bin

from hostgate.core.artifact import Artifact
from hostgate.core.errors import BlockedError, MachineError, PluginError
from hostgate.system.janitor import remove_tree
from hostgate.system.process import Argv
from hostgate.system.profile import Profile
from hostgate.system.toolbox import Toolbox
from hostgate_hosts.python_hosts.interpreter import Interpreter

# An installer's records hold paths and times, which would differ from run to run.
_UV = {"UV_NO_INSTALLER_METADATA": "1"}


def plugin_folder(profile: Profile) -> Path:
    return profile.root / "overlay/plugin"


def dependency_folder(profile: Profile) -> Path:
    return profile.root / "overlay/dependencies"


def _distribution(wheel: Path) -> str:
    return canonicalize_name(wheel.name.partition("-")[0])


def _parse(text: str) -> Requirement:
    try:
        return Requirement(text)
    except InvalidRequirement:
        raise PluginError("dependencies", "each dependency is a pip requirement", f"{text!r} is not") from None


def hidden_by(package: str, prefix: Path) -> str:
    return (
        f"{package} is installed in {prefix}, and would run in place of the one under test. "
        "Uninstall it there, or give another copy of the host with --host-path."
    )


def _check_host(host: Interpreter, name: str, requirements: list[Requirement], wheels: list[Path]) -> None:
    if hiding := [package for package in map(_distribution, wheels) if package in host.packages]:
        raise MachineError(hidden_by(hiding[0], host.prefix))
    for needed in requirements:
        is_host = canonicalize_name(needed.name) == name and not needed.marker
        if is_host and not needed.specifier.contains(host.packages[name], prereleases=True):
            raise BlockedError(f"The plugin requires {needed}, and this host is {host.packages[name]}. Use a match.")


def fetch(tools: Toolbox, host: Interpreter, name: str, artifact: Artifact, declared: Sequence[str]) -> None:
    """Install into `artifact.dependencies` what the host, the package `name`, does not already bring."""
    requirements = [_parse(text) for text in declared]
    siblings = [path for path in artifact.siblings if path.suffix == ".whl"]
    _check_host(host, name, requirements, [*siblings, *[artifact.file] * (artifact.file.suffix == ".whl")])
    if not (requirements or siblings):
        return

    def listed(file: str, lines: Sequence[object]) -> Path:
        (tools.home / file).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return tools.home / file

    def pip(*arguments: str | Path) -> str:
        argv: Argv = [tools.uv, "pip", *arguments, "--python", host.python]
        warm = tools.run([*argv, "--offline"], env=_UV)
        return (warm if warm.ok else tools.run(argv, env=_UV).check()).stdout

    # A registry's package of the same name is somebody else's, so these are never looked up.
    own = {name, *host.unpublished}
    wanted = listed("wanted.in", [*requirements, *(f"{_distribution(path)} @ {path.as_uri()}" for path in siblings)])
    pins = listed("pins.txt", [f"{package}=={at}" for package, at in host.packages.items() if package not in own])
    excluded = listed("excluded.txt", sorted(own))
    resolved = pip("compile", wanted, "-c", pins, "--excludes", excluded, "--no-header", "--no-annotate")
    missing = [line for line in resolved.splitlines() if re.split(r"[^\w.-]", line)[0] not in host.packages]
    if missing:
        pip("install", "--no-deps", "--target", artifact.dependencies, "-r", listed("missing.txt", missing))


def place_dependencies(profile: Profile, artifact: Artifact) -> None:
    remove_tree(dependency_folder(profile))
    shutil.copytree(artifact.dependencies, dependency_folder(profile), symlinks=True)


def install_wheel(profile: Profile, wheel: Path) -> None:
    remove_tree(plugin_folder(profile))
    python = Interpreter.of(profile.installation).python
    options: Argv = ["--offline", "--no-cache", "--no-deps", "--python", python, "--target", plugin_folder(profile)]
    profile.run([find_uv_bin(), "pip", "install", *options, wheel], env=_UV).check()


def clear(profile: Profile) -> None:
    remove_tree(plugin_folder(profile))
    remove_tree(dependency_folder(profile))
