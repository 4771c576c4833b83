"""A folder to check, with what git knows about it. It need not be in a repository."""

import json
import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from git import GitCommandError
from hostgate.api.format import Reader
from hostgate.builder.git import git_in
from hostgate.core.errors import InputError
from hostgate.core.model import Json
from hostgate.core.target import TARGET_FILE
from hostgate.system.archive import MAX_FILES

_NOT_SOURCE = frozenset({".git", "node_modules", "__pycache__", ".venv", "venv", ".nox", ".tox"})
_OUTPUT = frozenset({"dist", "build", "out", "lib", "bundle", "target"})
BUILD_SCRIPTS = ("build", "prepack", "prepare")


def ask_git(folder: Path, command: str, *arguments: str) -> str | None:
    """None if git says no."""
    try:
        return str(getattr(git_in(folder), command)(*arguments))
    except GitCommandError:
        return None


def files_below(folder: Path, prefix: str = "") -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in _NOT_SOURCE]
        base = Path(parent).relative_to(folder).as_posix()
        yield from (prefix + join(base, name) for name in names)


def join(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))


def above(folder: str) -> list[str]:
    """A folder and each one above it, up to "."."""
    return [folder] if folder == "." else [folder, *above(posixpath.dirname(folder) or ".")]


class Worktree:
    def __init__(self, root: Path, *, in_git: bool) -> None:
        self.root, self.in_git = root, in_git

    @classmethod
    def around(cls, folder: Path) -> "Worktree":
        """The repository that a folder is part of, or else the folder itself."""
        top = ask_git(folder, "rev-parse", "--show-toplevel")
        if top and (Path(top) == folder or ask_git(folder, "check-ignore", ".") is None):
            return cls(Path(top), in_git=True)
        return cls(folder, in_git=False)

    def git(self, *arguments: str) -> str | None:
        return ask_git(self.root, *arguments) if self.in_git else None

    def _names(self, folder: str) -> Iterator[str]:
        listed = self.git("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", f":(literal){folder}")
        if listed is None:
            yield from files_below(self.root / folder, "" if folder == "." else f"{folder}/")
        has_submodules = (self.root / ".gitmodules").exists()
        for name in (listed or "").split("\0"):
            if name.endswith("/") or (has_submodules and name and (self.root / name).is_dir()):  # another repository
                yield from files_below(self.root / name, f"{name.rstrip('/')}/")
            elif name and _NOT_SOURCE.isdisjoint(name.split("/")):
                yield name

    def files(self, folder: str = ".") -> list[str]:
        """What a commit of the folder would hold, by path from the root."""
        names = list(islice(self._names(folder), MAX_FILES + 1))
        if len(names) > MAX_FILES:
            raise InputError(f"{self.root / folder} holds more than {MAX_FILES:,} files. Name the plugin's own folder.")
        return sorted(names)

    def reader(self, folder: str) -> Reader:
        def read(name: str) -> bytes | None:
            path = f"{self.root}/{folder}/{name}"
            return Path(path).read_bytes() if os.path.isfile(path) else None  # noqa: PTH113  much faster

        return read

    def package_json(self, folder: str) -> Json:
        with suppress(ValueError, RecursionError):
            if isinstance(package := json.loads(self.reader(folder)("package.json") or b"{}"), dict):
                return package
        return {}

    def scripts(self, folder: str) -> dict[str, str]:
        scripts = self.package_json(folder).get("scripts")
        return {key: str(value) for key, value in scripts.items()} if isinstance(scripts, dict) else {}

    def _recipes(self, folder: str) -> str:
        """The text of whatever may build a folder."""
        found = []
        for parent in above(folder):
            read, scripts = self.reader(parent), self.scripts(parent)
            if any(name in scripts for name in BUILD_SCRIPTS):
                found += [*scripts.values(), (read("tsconfig.json") or b"").decode(errors="replace")]
            found += re.findall(r"(?m)^build *=.*", (read(TARGET_FILE) or b"").decode(errors="replace"))
        own = (self.reader(folder)(name) or b"" for name in ("Makefile", "tsconfig.json"))
        return "\n".join(filter(None, [*found, *(data.decode(errors="replace") for data in own)]))

    def produces(self, folder: str, path: str) -> bool:
        """Whether a build is likely to write a file that is absent. Only building can tell for sure."""
        top, recipes = path.partition("/")[0], self._recipes(folder)
        if len(path) > 1024 or "\0" in path:
            return False
        if (recipes or top in _OUTPUT) and self.git("check-ignore", "--", f"./{join(folder, path)}") is not None:
            return True
        if re.search(rf"(?:--out\w*|-o|>)[= ]*(?:\./)?{re.escape(path)}(?![\w.])", recipes):
            return True
        named = re.search(rf"(?i)out-?dir\W+{re.escape(top)}\b", recipes)
        if recipes and "/" in path and (top in _OUTPUT or named):
            return not os.path.exists(self.root / folder / top)  # noqa: PTH110  Path.exists raises on a long name
        return bool(recipes) and self.reader(folder)(re.sub(r"\.([cm]?)js$", r".\1ts", path)) is not None

    @cached_property
    def remotes(self) -> list[str]:
        """Where the repository is published. A remote that is a folder stands for that folder's own remotes."""
        found: list[str] = []
        folders = [self.root] if self.in_git else []
        for folder in islice(folders, 8):
            for line in (ask_git(folder, "config", "--get-regexp", r"^remote\..*\.url$") or "").splitlines():
                url = line.partition(" ")[2]
                found.append(url)
                if (folder / url).is_dir():
                    folders.append(folder / url)
        return found
