"""Whether a marketplace's entries lead to the packages beside them, as they are now."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hostgate.api.format import Format, Listing, Survey, Surveyor, finding, inside
from hostgate.builder import credentials
from hostgate.builder.git import without_login
from hostgate.builder.worktree import Worktree
from hostgate.core.artifact import Finding, Identity

ELSEWHERE, PINNED = "marketplace-elsewhere", "marketplace-pinned"


def read_marketplace(worktree: Worktree, form: Format, file: str) -> Survey:
    survey = Survey(worktree.root)
    if isinstance(form, Surveyor):
        form.survey_marketplace(survey, file)
    for name, declaration in survey.declarations:
        survey.findings += credentials.in_declaration(name, declaration)
    return survey


def _plain(address: str) -> str:
    """One spelling for the many addresses of a repository."""
    address = re.sub(r"^(git\+)?\w+://([^/@]+@)?|^[\w.-]+@", "", address.strip().lower())
    address = re.sub(r"^github:|^(?=[\w-]+/[\w.-]+$)", "github.com/", address)
    address = re.sub(r":(\d+/)?", "/", address, count=1).removeprefix("www.")
    return re.sub(r"(\.git)?/*(/tree/.*|#.*)?$", "", address, count=1)


@dataclass(frozen=True)
class Listed:
    """A package, as marketplaces should list it."""

    worktree: Worktree
    folder: str
    identity: Identity
    addresses: tuple[str, ...]
    unreleased: bool = False

    def _is_own(self, url: str) -> bool:
        return not url or _plain(url) in map(_plain, (*self.addresses, *self.worktree.remotes))

    def is_reached_by(self, listing: Listing) -> bool:
        return listing.folder in (self.folder, None) and self._is_own(listing.url)

    def check(self, listing: Listing) -> Iterator[Finding]:
        """Of an entry that is meant for this package."""
        file, entry, identity = listing.file, f"The entry '{listing.name}'", self.identity
        if not self.is_reached_by(listing):
            yield self._elsewhere(listing)
            return
        if identity.id and listing.name != identity.id:
            message = f"{entry} leads to {self.folder}, whose name is '{identity.id}'. Make them equal."
            yield finding("id-mismatch", file, message)
        if listing.version and identity.version and listing.version != identity.version:
            message = f"{entry} says {listing.version}, and {self.folder} is {identity.version}. Make them equal."
            yield finding("version-mismatch", file, message)
        if listing.pin and self.worktree.in_git:
            yield from self._check_pin(listing)

    def _elsewhere(self, listing: Listing) -> Finding:
        there = " in ".join(
            filter(None, [None if listing.folder == "." else listing.folder, without_login(listing.url)])
        )
        message = f"The entry '{listing.name}' leads to {there or 'the root'}, so users do not get {self.folder}."
        if listing.folder not in (self.folder, None):
            return finding(ELSEWHERE, listing.file, f"{message} Point its `source` at that folder.")
        fix = "Point its `source` here or, if that is this repository, give it as `repository` in the manifest."
        knows_own = self.worktree.in_git or any(not address.startswith("npm:") for address in self.addresses)
        return finding(ELSEWHERE, listing.file, f"{message} {fix}", error=knows_own)

    def _check_pin(self, listing: Listing) -> Iterator[Finding]:
        git, pin = self.worktree.git, listing.pin.removeprefix("refs/tags/").removeprefix("refs/heads/")
        if not re.fullmatch(r"[\w.@/+-]{1,200}", pin):
            yield finding(PINNED, listing.file, f"The entry '{listing.name}' pins no valid revision. Correct it.")
            return
        numbered = re.search(r"(?<![\d.])\d+\.\d+\.\d+.*", pin)
        is_commit = re.fullmatch("[0-9a-f]{7,64}", pin)
        name = pin if is_commit else f"refs/tags/{pin}"
        if commit := git("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}"):
            # No commit can hold its own id, so one with the same files is as good.
            paths = (f":(literal){self.folder}", f":(exclude,literal){listing.file}")
            stale = git("diff-tree", "--quiet", "-r", commit, "HEAD", "--", *paths) is None
        else:  # a branch moves, and this release's tag may be yet to come
            stale = bool(is_commit or (numbered and self.identity.version not in ("", numbered[0])))
        if stale:
            message = f"The entry '{listing.name}' pins {pin}, so users do not get {self.folder} as it is now."
            yield finding(PINNED, listing.file, f"{message} Move or drop the pin.", error=not self.unreleased)


def is_absent(worktree: Worktree, listing: Listing) -> bool:
    """Whether an entry names a folder of this repository that is not there."""
    if listing.url or listing.folder is None:
        return False
    return not (inside(listing.folder) and Survey(worktree.root).exists(listing.folder))
