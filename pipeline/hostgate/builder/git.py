"""How hostgate calls git."""

import re
from pathlib import Path

from git import Git, GitCommandError

GIT_TIMEOUT = 1800
# A fixed author and date make the same files the same commit.
FIXED_AUTHOR = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in {"NAME": "hostgate", "EMAIL": "hostgate@invalid", "DATE": "2026-01-01T00:00:00Z"}.items()
}
_NO_SIDE_EFFECTS = ("core.hooksPath=/dev/null", "core.fsmonitor=false", "core.splitIndex=false")


def _git(folder: Path, *settings: str) -> Git:
    git = Git(folder)
    git.set_persistent_git_options(c=[*_NO_SIDE_EFFECTS, *settings])
    git.update_environment(GIT_OPTIONAL_LOCKS="0", GIT_TERMINAL_PROMPT="0")
    return git


def git_in(folder: Path) -> Git:
    """git, without the user's settings that would run their hooks, sign commits or change the bytes checked out."""
    return _git(folder, "core.autocrlf=false", "commit.gpgSign=false", "tag.gpgSign=false", "submodule.recurse=false")


def as_user(folder: Path) -> Git:
    """git with the user's own line-ending settings, to see their working tree as their commit would."""
    return _git(folder)


def clone_shared(repository: Path, into: Path) -> Git:
    """A private clone that borrows its objects, with nothing checked out."""
    into.parent.mkdir(parents=True, exist_ok=True)
    git_in(into.parent).clone("--shared", "--no-checkout", "--template=", "--", str(repository), str(into))
    theirs, clone = git_in(repository), git_in(into)
    # A partial clone (--filter) lacks the files of most commits. Ours fetches them from where theirs would.
    promisors = theirs.config("--name-only", "--get-regexp", r"^remote\..*\.promisor$", "true", with_exceptions=False)
    for number, key in enumerate(promisors.splitlines()):
        clone.config(f"remote.promisor-{number}.url", theirs.config(key.removesuffix("promisor") + "url"))
        clone.config(f"remote.promisor-{number}.promisor", "true")
    return clone


def without_login(location: str) -> str:
    return re.sub(r"(https?://)[^/@\s]+@", r"\1", location)


def complaint(error: GitCommandError) -> str:
    return without_login(str(error.stderr).strip().removeprefix("stderr: ").strip("'"))
