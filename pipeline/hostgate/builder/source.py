"""The plugin's git repository. It is only read; whatever writes does so in a private clone."""

import re
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Self

from git import Git, GitCommandError

from hostgate.api.format import Reader
from hostgate.core.errors import InputError, MachineError

GIT_TIMEOUT = 1800
_RELEASE_TAG = re.compile(r"(.*[-/@_])?v?\d+(\.\d+)+")
_URL = re.compile(r"\w+://|[\w.-]+@[\w.-]+:")
# A fixed author and date make the same files the same commit.
FIXED_AUTHOR = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in {"NAME": "hostgate", "EMAIL": "hostgate@invalid", "DATE": "2026-01-01T00:00:00Z"}.items()
}


def git_in(folder: Path) -> Git:
    """git, without the user's settings that would run their hooks, sign commits or change the bytes checked out."""
    git = Git(folder)
    settings = ["core.hooksPath=/dev/null", "core.autocrlf=false", "commit.gpgSign=false", "tag.gpgSign=false"]
    git.set_persistent_git_options(c=settings)
    git.update_environment(GIT_OPTIONAL_LOCKS="0", GIT_TERMINAL_PROMPT="0")
    return git


def without_login(location: str) -> str:
    return re.sub(r"(https?://)[^/@\s]+@", r"\1", location)


def _complaint(error: GitCommandError) -> str:
    return without_login(str(error.stderr).strip().removeprefix("stderr: ").strip("'"))


class Source:
    def __init__(self, location: str, scratch: Path) -> None:
        self._scratch = scratch
        folder = Path(location).expanduser()
        try:
            if _URL.match(location):
                folder = scratch / "origin"
                git_in(scratch).clone("--", location, str(folder), kill_after_timeout=GIT_TIMEOUT)
            elif not folder.is_dir():
                raise InputError(f"{location} is neither a folder nor a git URL. Check --repo.")
            self.folder = Path(Git(folder).rev_parse("--show-toplevel"))
        except GitCommandError as error:
            raise InputError(
                f"Cannot open {without_login(location)} as a git repository: {_complaint(error)}\n"
                "Run hostgate in the plugin's repository, or pass --repo."
            ) from None
        self._user = self.git = git_in(self.folder)
        self._objects = self.folder  # the repository that holds every commit in question
        if self.git.rev_parse("--is-shallow-repository") == "true":
            raise InputError(
                f"{self.folder} is a shallow clone, so its previous release cannot be found. "
                "Run `git fetch --unshallow --tags`, or set `fetch-depth: 0` on actions/checkout."
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._user.clear_cache()
        self.git.clear_cache()

    def resolve(self, revision: str) -> str:
        for name in (revision, f"origin/{revision}"):
            with suppress(GitCommandError):
                return str(self._user.rev_parse("--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"))
        raise InputError(
            f"Unknown revision '{revision}' in {self.folder}. Name a commit, branch or tag, or `git fetch` first."
        )

    def has_changes(self) -> bool:
        return bool(Git(self.folder)(no_optional_locks=True).status("--porcelain"))

    def commit_working_tree(self) -> str:
        """A commit, in a private clone, of what `git add -A` would take."""
        head, private = self.resolve("HEAD"), self._scratch / "dirty"
        self.clone(private)
        self._objects, self.git = private, git_in(private)
        user = Git(self.folder)  # with the user's own line-ending settings, as their commit would be made
        user.update_environment(
            GIT_INDEX_FILE=str(private / ".git/index"), GIT_OBJECT_DIRECTORY=str(private / ".git/objects")
        )
        user.read_tree(head)
        user.add("--all")
        return str(self.git.commit_tree(user.write_tree(), "-p", head, "-m", "Uncommitted work", env=FIXED_AUTHOR))

    def reader(self, commit: str, folder: str) -> Reader:
        def read(name: str) -> bytes | None:
            try:
                _, kind, _, data = self.git.get_object_data(f"{commit}:{PurePosixPath(folder, name)}")
            except ValueError:
                return None
            return data if kind in ("blob", b"blob") else None

        return read

    def contains(self, commit: str, ancestor: str) -> bool:
        status, _, _ = self.git.merge_base(
            "--is-ancestor", self.resolve(ancestor), commit, with_extended_output=True, with_exceptions=False
        )
        return bool(status == 0)

    def previous_tag(self, commit: str) -> str | None:
        """The nearest release tag among a commit's ancestors, the commit itself excluded."""
        tags = self.git.tag("--merged", commit, "--no-contains", commit).splitlines()
        if not (releases := [tag for tag in tags if _RELEASE_TAG.fullmatch(tag)]):
            return None
        return str(self.git.describe("--tags", "--abbrev=0", *(f"--match={tag}" for tag in releases), commit))

    def history(self, commit: str, folder: str) -> list[str]:
        """The commits on the main line that changed a folder, newest first."""
        return list(self.git.rev_list("--first-parent", commit, "--", f":(literal){folder}").split())

    def clone(self, into: Path) -> Git:
        into.parent.mkdir(parents=True, exist_ok=True)
        git_in(into.parent).clone("--shared", "--no-checkout", "--template=", "--", str(self._objects), str(into))
        return git_in(into)

    def checkout(self, commit: str, into: Path) -> Path:
        try:
            self.clone(into).checkout("--detach", commit, kill_after_timeout=GIT_TIMEOUT)
        except GitCommandError as error:
            raise MachineError(f"Cannot check out {commit[:12]}: {_complaint(error)}") from None
        return into
