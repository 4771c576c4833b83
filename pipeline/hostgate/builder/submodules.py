"""Finds the submodules of a commit, and a repository that holds each one's commit."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from git import Git, GitCommandError
from hostgate.builder.git import GIT_TIMEOUT, complaint, git_in, without_login
from hostgate.core.errors import InputError

GITMODULES = ".gitmodules"


@dataclass(frozen=True)
class Submodule:
    path: str
    commit: str
    url: str


def _absolute(url: str, base: str) -> str:
    """A relative URL counts from the superproject's own, which may be of the form user@host:path."""
    if not url.startswith(("./", "../")):
        return url
    base, separator = base.rstrip("/"), "/"
    while url.startswith(("./", "../")):
        step, _, url = url.partition("/")
        if step == ".." and (cut := max(base.rfind("/"), base.rfind(":"))) >= 0:
            base, separator = base[:cut], base[cut]
    return base + separator + url


def submodules_at(git: Git, commit: str, url: str) -> list[Submodule]:
    """Those that `git clone --recurse-submodules` would check out. `url` is the superproject's."""
    declared = git.config("--blob", f"{commit}:{GITMODULES}", "--list", "-z", with_exceptions=False)
    if not (settings := {key: value for key, _, value in (s.partition("\n") for s in declared.split("\0") if s)}):
        return []
    entries = (entry.partition("\t") for entry in git.ls_tree("-rdz", "--full-tree", commit).split("\0"))
    links = {path: head.split()[2] for head, _, path in entries if head.startswith("160000")}
    sections = {key.removesuffix("path"): path for key, path in settings.items() if key.endswith(".path")}
    return [
        Submodule(path, links[path], _absolute(settings.get(f"{section}url", ""), url))
        for section, path in sections.items()
        if path in links and settings.get(f"{section}update") != "none"
    ]


def _stored(folder: Path) -> Iterator[Path]:
    """The repositories in a .git/modules folder. They stay there when their submodule moves or is removed."""
    for path in sorted(folder.glob("*/")):
        if (path / "HEAD").is_file() and (path / "objects").is_dir():
            yield path
            yield from _stored(path / "modules")
        else:
            yield from _stored(path)


def _holds(repository: Path, commit: str) -> bool:
    return bool(git_in(repository).rev_parse("--verify", "--quiet", f"{commit}^{{commit}}", with_exceptions=False))


class Copies:
    """The user's own copies come first: they need no network, and may hold commits that are not pushed."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        self._folder, self._scratch = folder, scratch
        self._found: dict[str, Path] = {}  # by commit
        self._mirrors: dict[str, Path] = {}  # by URL
        self._lock = threading.Lock()

    def add(self, commit: str, repository: Path) -> None:
        self._found[commit] = repository

    def at_hand(self, submodule: Submodule) -> bool:
        """Whether it needs no download."""
        with self._lock:
            commit = submodule.commit
            if commit not in self._found and (
                own := next((path for path in self._own() if _holds(path, commit)), None)
            ):
                self.add(commit, own)
            return commit in self._found

    def holder(self, submodule: Submodule) -> Path:
        if not self.at_hand(submodule):
            with self._lock:
                self.add(submodule.commit, self._download(submodule))
        return self._found[submodule.commit]

    def _own(self) -> Iterator[Path]:
        git = git_in(self._folder)
        for flag in ("--git-dir", "--git-common-dir"):  # they differ in a linked worktree
            yield from _stored(self._folder / git.rev_parse(flag) / "modules")
        # A submodule that began as a plain clone keeps its repository in its own folder.
        checked_out = git.submodule("--quiet", "foreach", "--recursive", "pwd", with_exceptions=False)
        yield from map(Path, checked_out.splitlines())

    def _download(self, submodule: Submodule) -> Path:
        url, why = submodule.url, "it is not there"
        try:
            if url not in self._mirrors:
                mirror = Path(tempfile.mkdtemp(prefix="submodule-", dir=self._scratch))
                git_in(mirror).clone("--bare", "--template=", "--", url, ".", kill_after_timeout=GIT_TIMEOUT)
                self._mirrors[url] = mirror
            mirror = self._mirrors[url]
            if not _holds(mirror, submodule.commit):  # it may be on no branch, as in a pull request
                with suppress(GitCommandError):
                    git_in(mirror).fetch("--", url, submodule.commit, kill_after_timeout=GIT_TIMEOUT)
            if _holds(mirror, submodule.commit):
                return mirror
        except GitCommandError as error:
            why = complaint(error)
        raise InputError(
            f"Cannot get commit {submodule.commit[:12]} of the submodule {submodule.path} from {without_login(url)}: "
            f"{why}\nRun `git submodule update --init --recursive`, or push that commit."
        )
