"""Works out, for a new target file, how a package is built and which packages of its repository it needs."""

import posixpath
import re
import shlex
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from packaging.utils import canonicalize_name

from hostgate.builder.discovery import is_product
from hostgate.builder.worktree import BUILD_SCRIPTS, Worktree, above
from hostgate.core.model import Json

_INSTALL = {
    "package-lock.json": "npm ci",
    "npm-shrinkwrap.json": "npm ci",
    "pnpm-lock.yaml": "npx --yes pnpm install --frozen-lockfile",
    "bun.lock": "npx --yes bun install --frozen-lockfile",
}
_NO_LOCK = "npm install --no-package-lock"


def _table(parent: Json, key: str) -> Json:
    return found if isinstance(found := parent.get(key), dict) else {}


def _in(folder: str, package: str, command: str) -> str:
    """Build commands start in the package's folder."""
    path = posixpath.relpath(f"/{folder}", f"/{package}")
    return command if folder == package else f"cd {shlex.quote(path if path[0] == '.' else f'./{path}')} && {command}"


class Recipes:
    def __init__(self, worktree: Worktree) -> None:
        self._worktree = worktree
        self._files = worktree.files()

    def _folders(self, manifest: str) -> list[str]:
        names = (name for name in self._files if posixpath.basename(name) == manifest and is_product(name))
        return [posixpath.dirname(name) or "." for name in names]

    def _project(self, folder: str) -> Json:
        with suppress(ValueError):
            data = self._worktree.reader(folder)("pyproject.toml") or b""
            return _table(tomllib.loads(data.decode("utf-8-sig")), "project")
        return {}

    @cached_property
    def _npm(self) -> dict[str, str]:
        return {
            str(self._worktree.package_json(folder).get("name")): folder for folder in self._folders("package.json")
        }

    @cached_property
    def _python(self) -> dict[str, str]:
        named = {folder: self._project(folder).get("name") for folder in self._folders("pyproject.toml")}
        return {canonicalize_name(name): folder for folder, name in named.items() if isinstance(name, str)}

    def _python_needs(self, folder: str) -> Iterator[str]:
        """What a project declares. A plain folder of modules declares nothing, so its imports stand in."""
        if project := self._project(folder):
            listed = project.get("dependencies")
            yield from re.findall(r"(?m)^[\w.-]+", "\n".join(map(str, listed)) if isinstance(listed, list) else "")
        elif (self._worktree.root / folder / "__init__.py").is_file():
            for file in sorted((self._worktree.root / folder).glob("*.py")):
                yield from re.findall(r"(?m)^ *(?:from|import) +(\w+)", file.read_text("utf-8", errors="replace"))

    def siblings(self, package: str) -> list[str]:
        found = [package]
        for folder in found:
            needs = [self._npm.get(name) for name in _table(self._worktree.package_json(folder), "dependencies")]
            needs += [self._python.get(canonicalize_name(name)) for name in self._python_needs(folder)]
            found += [other for other in dict.fromkeys(needs) if other and other not in found]
        return found[1:]

    def _install(self, folder: str) -> tuple[str, str] | None:
        """Where and how the tools of a build are installed."""
        for parent in above(folder):
            read, package = self._worktree.reader(parent), self._worktree.package_json(parent)
            workspace = "workspaces" in package or read("pnpm-workspace.yaml") is not None
            lock = next((command for name, command in _INSTALL.items() if read(name) is not None), None)
            if workspace or (lock and parent == folder):
                return parent, lock or _NO_LOCK
        for parent in above(folder):
            package = self._worktree.package_json(parent)
            if _table(package, "devDependencies") or _table(package, "dependencies"):
                locked = self._worktree.reader(parent)("package-lock.json") is not None
                return parent, "npm ci" if locked else _NO_LOCK
        return None

    def build(self, package: str, *, incomplete: bool) -> list[str]:
        """`incomplete` means that files are missing until a build, which may then be that of a folder above."""
        scripts = self._worktree.scripts
        own = next(
            (f for f in above(package)[: None if incomplete else 1] if set(BUILD_SCRIPTS) & set(scripts(f))), None
        )
        commands = []
        for folder in [*reversed(self.siblings(package)), *filter(None, [own])]:
            if script := next((name for name in BUILD_SCRIPTS if name in scripts(folder)), None):
                if install := self._install(folder):
                    commands.append(_in(install[0], package, install[1]))
                commands.append(_in(folder, package, f"npm run {script}"))
        if incomplete and not own and self._worktree.reader(package)("Makefile") is not None:
            commands.append("make")
        return list(dict.fromkeys(commands))
