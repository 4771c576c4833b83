"""The plugin's git repository. It is only read; whatever writes does so in a private clone."""

import re
import shutil
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Self

from git import Git, GitCommandError
from hostgate.api.format import Reader
from hostgate.builder.git import FIXED_AUTHOR, GIT_TIMEOUT, as_user, clone_shared, complaint, git_in, without_login
from hostgate.builder.submodules import GITMODULES, Copies, Submodule, submodules_at
from hostgate.core.errors import InputError, MachineError

_RELEASE_TAG = re.compile(r"(?P<prefix>.*[-/@_])?[vV]?(?P<version>\d+(\.\d+)+)(\+[\w.-]+)?")
# What makes a tag such as nightly-2026.01.02 or v1.0.0-rc-1.2 no release, although it ends like one.
_NO_RELEASE = re.compile(r"(?i)\d\.\d|(^|[-/@_])(alpha|beta|rc|pre|preview|dev|nightly|canary|snapshot)[-/@_]$")
_URL = re.compile(r"\w+://|[\w.-]+@[\w.-]+:")


class Source:
    def __init__(self, location: str, scratch: Path) -> None:
        self._scratch = scratch
        folder = Path(location).expanduser()
        try:
            if _URL.match(location):
                folder = scratch / "origin"
                git_in(scratch).clone("--origin=origin", "--", location, str(folder), kill_after_timeout=GIT_TIMEOUT)
            elif not folder.is_dir():
                raise InputError(f"{location} is neither a folder nor a git URL. Check --repo.")
            self.folder = Path(Git(folder).rev_parse("--show-toplevel"))
        except GitCommandError as error:
            raise InputError(
                f"Cannot open {without_login(location)} as a git repository: {complaint(error)}\n"
                "Run hostgate in the plugin's repository, or pass --repo."
            ) from None
        self._name = without_login(location) if _URL.match(location) else str(self.folder)
        self._user = self.git = git_in(self.folder)
        self._objects = self.folder  # the repository that holds every commit in question
        self._dirty = ""
        self._copies = Copies(self.folder, scratch)
        self._submodules = cache(self._list_submodules)
        self._readers: dict[Path, Git] = {}  # each keeps a `git cat-file` running, which serves one thread at a time
        self._reading = threading.Lock()
        if self.git.rev_parse("--is-shallow-repository") == "true":
            raise InputError(
                f"{self._name} is a shallow clone, so its previous release cannot be found. "
                "Run `git fetch --unshallow --tags`, or set `fetch-depth: 0` on actions/checkout."
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for git in self._readers.values():
            git.clear_cache()

    def resolve(self, revision: str) -> str:
        for name in (revision, f"origin/{revision}"):
            with suppress(GitCommandError):
                return str(self._user.rev_parse("--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"))
        raise InputError(
            f"Unknown revision '{revision}' in {self._name}. Name a commit, branch or tag, or `git fetch` first."
        )

    def has_changes(self) -> bool:
        return bool(as_user(self.folder).status("--porcelain", "--untracked-files=normal"))

    def commit_working_tree(self) -> str:
        """A commit, in a private clone, of what `git add -A` would take here and in each submodule. It is made once."""
        if not self._dirty:
            self.resolve("HEAD")
            try:
                self._dirty, self._objects = self._snapshot(self.folder)
            except GitCommandError as error:
                raise InputError(f"--dirty cannot take the working tree: {complaint(error)}") from None
            self.git = git_in(self._objects)
        return self._dirty

    def _snapshot(self, folder: Path) -> tuple[str, Path]:
        private = Path(tempfile.mkdtemp(prefix="dirty-", dir=self._scratch))
        ours, user, index = clone_shared(folder, private), as_user(folder), private / ".git/index"
        # Their index knows of ignored files that they added by force, and of files that a sparse checkout leaves out.
        with suppress(FileNotFoundError):
            shutil.copy2(folder / user.rev_parse("--git-path", "index"), index)
        user.update_environment(GIT_INDEX_FILE=str(index), GIT_OBJECT_DIRECTORY=str(private / ".git/objects"))
        user.add("--all")
        for submodule in submodules_at(ours, user.write_tree(), ""):
            inner = folder / submodule.path
            if (inner / ".git").exists() and as_user(inner).status("--porcelain", "--untracked-files=normal"):
                commit, holder = self._snapshot(inner)
                self._copies.add(commit, holder)
                user.update_index("--cacheinfo", "160000", commit, submodule.path)
        parents = ("-p", user.rev_parse("HEAD"))
        return str(ours.commit_tree(user.write_tree(), *parents, "-m", "Uncommitted work", env=FIXED_AUTHOR)), private

    def _list_submodules(self, repository: Path, commit: str, url: str | None) -> list[Submodule]:
        url = url or self._user.config("remote.origin.url", with_exceptions=False) or str(self.folder)
        return submodules_at(git_in(repository), commit, url)

    def _blob(self, repository: Path, commit: str, path: PurePosixPath | str) -> bytes | None:
        with self._reading:
            if repository not in self._readers:
                self._readers[repository] = git_in(repository)
            try:
                _, kind, _, data = self._readers[repository].get_object_data(f"{commit}:{path}")
            except ValueError:
                return None
        return data if kind in ("blob", b"blob") else None

    def _read(self, repository: Path, commit: str, path: PurePosixPath, url: str | None = None) -> bytes | None:
        if (data := self._blob(repository, commit, path)) is not None or not self._blob(repository, commit, GITMODULES):
            return data
        for inner in self._submodules(repository, commit, url):
            if path.is_relative_to(inner.path):
                return self._read(self._copies.holder(inner), inner.commit, path.relative_to(inner.path), inner.url)
        return None

    def reader(self, commit: str, folder: str) -> Reader:
        return lambda name: self._read(self._objects, commit, PurePosixPath(folder, name))

    def contains(self, commit: str, ancestor: str) -> bool:
        status, _, _ = self.git.merge_base(
            "--is-ancestor", self.resolve(ancestor), commit, with_extended_output=True, with_exceptions=False
        )
        return bool(status == 0)

    def _release_tags(self) -> dict[str, list[tuple[list[int], str]]]:
        """Versions and names, by commit."""
        tags = defaultdict(list)
        for line in self.git.show_ref("--tags", "--dereference", with_exceptions=False).splitlines():
            target, _, ref = line.partition(" ")
            name = ref.removeprefix("refs/tags/").removesuffix("^{}")
            if (match := _RELEASE_TAG.fullmatch(name)) and not _NO_RELEASE.search(match["prefix"] or ""):
                tags[target].append(([*map(int, match["version"].split("."))], name))
        return tags

    def previous_tag(self, commit: str) -> str | None:
        """The nearest release tag among a commit's ancestors, the commit itself excluded.

        Where merged branches each bring one, as after a fix to an old release, the highest version counts.
        """
        tags, nearest = self._release_tags(), list[str]()
        while tags:
            ancestors = self.git.rev_list("--topo-order", f"{commit}^@", "--not", *nearest, "--").split()
            if not (found := next((ancestor for ancestor in ancestors if ancestor in tags), None)):
                break
            nearest.append(found)
        return max(tag for found in nearest for tag in tags[found])[1] if nearest else None

    def before_changes(self, commit: str, paths: Iterable[str], limit: int) -> list[str]:
        """The commit just before each of the main line's latest changes to some files, newest first."""
        inner = [submodule.path for submodule in self._submodules(self._objects, commit, None)]
        # A change inside a submodule shows as a change of the submodule.
        specs = (f":(literal){next((s for s in inner if path.startswith(f'{s}/')), path)}" for path in paths)
        listed = self.git.rev_list("--first-parent", f"--max-count={limit}", "--format=%P", commit, "--", *specs)
        return [line.split()[0] for line in listed.splitlines() if line and not line.startswith("commit ")]

    def clone(self, into: Path) -> Git:
        return clone_shared(self._objects, into)

    def _check_out(self, repository: Path, commit: str, into: Path, needed: list[Path], url: str | None = None) -> bool:
        git = clone_shared(repository, into)
        git.checkout("--detach", commit, kill_after_timeout=GIT_TIMEOUT)
        if missing := git.ls_files("--deleted"):  # git exits 0 when it lacks a file's content
            raise MachineError(f"{self._name} lacks {missing.splitlines()[0]} of {commit[:12]}. Clone it again.")
        left_out = False
        for inner in self._submodules(repository, commit, url) if (into / GITMODULES).exists() else ():
            folder = into / inner.path
            if any(folder.is_relative_to(n) or n.is_relative_to(folder) for n in needed) or self._copies.at_hand(inner):
                left_out |= self._check_out(self._copies.holder(inner), inner.commit, folder, needed, inner.url)
            else:
                left_out = True
        return left_out

    def checkout(self, commit: str, into: Path, needed: Iterable[str] = (".",)) -> bool:
        """A commit's files, with those of its submodules. True if one was left out.

        A submodule is downloaded only if it lies in or holds one of the `needed` folders.
        """
        try:
            return self._check_out(self._objects, commit, into, [into / folder for folder in needed])
        except GitCommandError as error:
            raise MachineError(f"Cannot check out {commit[:12]}: {complaint(error)}") from None
