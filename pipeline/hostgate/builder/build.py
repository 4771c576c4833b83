"""Builds one package at one commit, in a checkout of its own, so that no other build can change its bytes."""

import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from hostgate.api.format import Format, Packing, folder_reader
from hostgate.builder.source import Source
from hostgate.core.artifact import Artifact
from hostgate.core.errors import CommandError, MachineError, PluginError
from hostgate.core.target import HostConfig
from hostgate.core.template import Values, shell_command
from hostgate.system.archive import unpack
from hostgate.system.files import sha256
from hostgate.system.janitor import remove_tree
from hostgate.system.packing import npm_pack, python_wheel
from hostgate.system.toolbox import Toolbox

SIBLINGS = "siblings"
# In the words of npm, uv and pip. A package that does not exist is the plugin's fault, and is not among them.
_REGISTRY_TROUBLE = re.compile(
    r"npm (error|ERR!) (network|code (ECONN\w+|ENOTFOUND|EAI_AGAIN|ENETUNREACH|ETIMEDOUT|E429|E5\d\d))"
    r"|error sending request for url|Max retries exceeded with url|NewConnectionError"
)


@dataclass(frozen=True)
class Build:
    file: Path  # the artifact; its siblings are in the folder SIBLINGS beside it
    checkout: Path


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

    def attempt(*needed: str) -> Build:
        checkout = Path(tempfile.mkdtemp(dir=tools.home)) / "checkout"
        partial = source.checkout(commit, checkout, needed)
        if not (package := checkout / config.package).is_dir():
            raise _failed(f"the folder {config.package} does not exist at {commit[:12]}")
        remove_tree(into)
        into.mkdir(parents=True)
        try:
            if version:
                form.reversion(package, version)
            for command in config.build:
                tools.run(shell_command(command, values), cwd=package).check()
            return Build(_pack(checkout, config, form, tools, into), checkout)
        except (CommandError, ValueError) as error:
            if _REGISTRY_TROUBLE.search(str(error)):
                raise MachineError(f"The build could not reach a package registry.\n{error}") from None
            if partial:  # it may need a submodule from elsewhere in the repository
                return attempt(".")
            raise _failed(error) from None

    return attempt(config.package, *config.siblings)


def _pack(checkout: Path, config: HostConfig, form: Format, tools: Toolbox, into: Path) -> Path:
    for sibling in config.siblings:
        pack = npm_pack if (checkout / sibling / "package.json").exists() else python_wheel
        pack(tools, checkout / sibling, into / SIBLINGS)
    shipped = _shipped(checkout / config.package, config.artifact)
    if shipped.is_file():
        return Path(shutil.copy(shipped, into))
    marketplace = checkout / config.marketplace if config.marketplace else None
    return form.pack(Packing(checkout, shipped, marketplace, into, tools))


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
