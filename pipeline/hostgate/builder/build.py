"""Builds one package at one commit, in a checkout of its own, so that no other build can change its bytes."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from hostgate.api.format import Format, Packing, folder_reader
from hostgate.builder.source import Source, git_in
from hostgate.core.artifact import Artifact
from hostgate.core.errors import CommandError, PluginError
from hostgate.core.target import HostConfig
from hostgate.core.template import Values, shell_command
from hostgate.system.archive import unpack
from hostgate.system.files import sha256
from hostgate.system.packing import npm_pack, python_wheel
from hostgate.system.toolbox import Toolbox

SIBLINGS = "siblings"


@dataclass(frozen=True)
class Build:
    file: Path  # the artifact; its siblings are in the folder SIBLINGS beside it
    checkout: Path
    rewritten: tuple[str, ...]  # committed files that the build changed


def _failed(observed: object) -> PluginError:
    return PluginError("builds", "the package builds and packs", str(observed))


def build(
    source: Source,
    commit: str,
    config: HostConfig,
    form: Format,
    tools: Toolbox,
    into: Path,
    values: Values,
    *,
    version: str | None = None,
) -> Build:
    """Run the target's build commands and pack the result. With `version`, build a copy under that number."""
    checkout = source.checkout(commit, Path(tempfile.mkdtemp(dir=tools.home)) / "checkout")
    package = checkout / config.package
    if not package.is_dir():
        raise _failed(f"the folder {config.package} does not exist at {commit[:12]}")
    into.mkdir(parents=True)
    try:
        if version:
            form.reversion(package, version)
        for command in config.build:
            tools.run(shell_command(command, values), cwd=package).check()
        rewritten = _rewritten(checkout, package)
        for sibling in config.siblings:
            pack = npm_pack if (checkout / sibling / "package.json").exists() else python_wheel
            pack(tools, checkout / sibling, into / SIBLINGS)
        shipped = _shipped(package, config.artifact)
        if shipped.is_file():
            file = Path(shutil.copy(shipped, into))
        else:
            marketplace = checkout / config.marketplace if config.marketplace else None
            file = form.pack(Packing(checkout, shipped, marketplace, into, tools))
    except (CommandError, ValueError) as error:
        raise _failed(error) from None
    return Build(file, checkout, rewritten)


def _rewritten(checkout: Path, package: Path) -> tuple[str, ...]:
    """Asked in the package's own folder, which may lie in a submodule."""
    names = git_in(package).diff("--name-only", "-z", "--relative", "--diff-filter=M", "--ignore-submodules=untracked")
    return tuple((package / name).relative_to(checkout).as_posix() for name in names.split("\0") if name)


def _shipped(package: Path, pattern: str | None) -> Path:
    if pattern in (None, "."):
        return package
    if len(matches := list(package.glob(str(pattern)))) != 1:
        raise _failed(f"`artifact = {pattern!r}` matches {len(matches)} paths after the build, and must match one")
    return matches[0]


def open_artifact(file: Path, config: HostConfig, form: Format, scratch: Path) -> Artifact:
    """Unpack the bytes that ship. Everything after the build works on these, never on the checkout."""
    folder = Path(tempfile.mkdtemp(prefix="artifact-", dir=scratch))
    try:
        unpacked = unpack(file, folder / "unpacked")
        tree = form.tree(unpacked)
        identity = form.identify(folder_reader(tree))
    except (CommandError, ValueError) as error:
        raise _failed(error) from None
    if identity is None:
        raise _failed(f"{file.name} holds no manifest of this host's plugin format; check `package` and what it ships")
    (folder / "dependencies").mkdir()
    # Hosts record where they installed from, and must not be led into the output folder.
    shutil.copytree(file.parent, folder / "files")
    return Artifact(
        id=config.id or identity.id,
        version=identity.version,
        tools=identity.tools,
        sha256=sha256(file),
        file=folder / "files" / file.name,
        unpacked=unpacked,
        tree=tree,
        siblings=tuple(sorted((folder / "files" / SIBLINGS).glob("[!.]*"))),
        dependencies=folder / "dependencies",
    )
