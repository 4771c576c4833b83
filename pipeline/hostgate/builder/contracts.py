"""The static checks of a release: those of its artifact, and those that need its history."""

import filecmp
import posixpath
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hostgate.api.format import Format, Survey, Surveyor, finding, folder_reader, inside
from hostgate.builder import credentials
from hostgate.builder.build import Build
from hostgate.builder.discovery import claims, formats, identity_of, own_marketplaces
from hostgate.builder.marketplaces import Listed, read_marketplace
from hostgate.builder.releases import is_higher
from hostgate.builder.static import disagreements, in_order, run_survey
from hostgate.builder.worktree import Worktree, ask_git
from hostgate.core.artifact import Artifact, Finding, Identity
from hostgate.core.target import HostConfig
from hostgate.system.archive import unpack
from hostgate.system.files import files_in

# Package managers rewrite these as they install and pack.
_NOT_A_BUNDLE = re.compile(r"package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|.*\.lockb?")


@dataclass(frozen=True)
class Release:
    config: HostConfig
    form: Format
    build: Build
    artifact: Artifact
    previous: Artifact | None
    unreleased: bool


def _changed(old: Path, new: Path) -> list[str]:
    before, after = set(files_in(old)), set(files_in(new))
    edited = {name for name in before & after if not filecmp.cmp(old / name, new / name, shallow=False)}
    return sorted(edited | (before ^ after))


def _check_version(release: Release, file: str) -> Iterator[Finding]:
    new, old = release.artifact, release.previous
    if not (old and old.version and new.version):  # with no version, hosts go by the commit
        return
    if is_higher(old.version, new.version):
        problem = f"{new.version} is lower than the previous release, {old.version}."
    elif new.version == old.version and (changed := _changed(old.tree, new.tree)):
        names = ", ".join(changed[:3]) + (f" and {len(changed) - 3} more" if changed[3:] else "")
        problem = f"{names} changed since the previous release, but the version is still {new.version}."
    else:
        return
    message = f"{problem} Hosts would keep the old code. Raise the version."
    yield finding("version-not-raised", file, message, error=not release.unreleased)


def _check_bundles(release: Release, worktree: Worktree) -> Iterator[Finding]:
    package = release.config.package
    # A file whose mode alone changed has 0 lines either way.
    counts = (
        ask_git(
            worktree.root / package,
            "diff",
            "--numstat",
            "-z",
            "--relative",
            "--diff-filter=M",
            "--ignore-submodules=untracked",
        )
        or ""
    )
    rows = [row.split("\t", 2) for row in counts.split("\0") if row]
    shipped = set(map(posixpath.basename, files_in(release.artifact.unpacked)))  # packing may move a file
    for added, removed, name in rows:
        if not added == removed == "0" and not _NOT_A_BUNDLE.fullmatch(posixpath.basename(name)):
            message = "The committed file differs from what the build writes. Rebuild it and commit the result."
            yield finding("bundle-stale", name, message, error=posixpath.basename(name) in shipped)


def _check_committed(release: Release, survey: Survey, marketplace: str) -> Iterator[Finding]:
    """Whoever installs from a marketplace in the repository gets the committed files, and no build."""
    if release.config.artifact:  # the target says that something else ships
        return
    folder = release.build.checkout / release.config.package
    built = set((ask_git(folder, "ls-files", "-z", "--others") or "").split("\0"))
    for name in sorted(built & survey.needed.keys()):
        fix = 'Commit it, or set `artifact = "."` if users get the built archive instead.'
        yield finding(
            "bundle-uncommitted", name, f"Only the build writes it, so {marketplace} installs without it. {fix}"
        )


def _check_siblings(release: Release) -> Iterator[Finding]:
    for sibling in release.artifact.siblings:
        with tempfile.TemporaryDirectory(dir=release.build.checkout.parent) as folder:
            unpack(sibling, Path(folder, sibling.name))
            yield from credentials.in_files(Path(folder), files_in(Path(folder)))


def _check_marketplaces(release: Release, package: Listed, survey: Survey) -> Iterator[Finding]:
    worktree, chosen = package.worktree, release.config.marketplace
    if chosen and not (worktree.root / chosen).is_file():
        yield finding("path-missing", chosen, "The target names this marketplace, but it is absent. Correct the path.")
    for file in dict.fromkeys(filter(None, [chosen, *own_marketplaces(release.form)])):
        market = read_marketplace(worktree, release.form, file)
        named = [listing for listing in market.listings if listing.name == package.identity.id]
        # Another marketplace may list a namesake, such as this plugin's edition for another app.
        meant = [one for one in named if file == chosen or not _is_namesake(release.form, package, one.folder)]
        entries = {*meant, *filter(package.is_reached_by, market.listings)}
        if entries or file == chosen or not market.listings:
            yield from market.findings
        for listing in entries:
            yield from package.check(listing)
        if any(map(package.is_reached_by, entries)):
            yield from _check_committed(release, survey, file)
        if file == chosen and (worktree.root / file).is_file() and not entries:
            yield finding("marketplace-unlisted", file, f"It has no entry for '{package.identity.id}'. Add one.")


def _is_namesake(form: Format, package: Listed, folder: str | None) -> bool:
    other = folder and inside(folder) and folder != package.folder
    return bool(other and identity_of(form, package.worktree.reader(folder or ".")))


def _other_versions(tree: Path, survey: Survey) -> dict[str, str]:
    """The versions in the manifests that the same folder holds for other hosts."""
    versions = dict(list(survey.versions.items())[:1])
    for form in formats().values():
        if isinstance(form, Surveyor) and claims(form, folder_reader(tree)):
            form.survey(other := Survey(tree))
            versions |= {file: v for file, v in list(other.versions.items())[:1] if file not in survey.versions}
    return versions


def _findings(release: Release) -> Iterator[Finding]:
    artifact, worktree = release.artifact, Worktree(release.build.checkout, in_git=True)
    survey = run_survey(release.form, Survey(artifact.tree))
    yield from survey.findings
    yield from disagreements(_other_versions(artifact.tree, survey))
    yield from credentials.in_files(artifact.tree, files_in(artifact.tree))
    outside = (name for name in files_in(artifact.unpacked) if artifact.tree not in (artifact.unpacked / name).parents)
    yield from credentials.in_files(artifact.unpacked, outside)
    yield from _check_siblings(release)
    yield from _check_version(release, next(iter(survey.versions), artifact.file.name))
    yield from _check_bundles(release, worktree)
    identity = identity_of(release.form, folder_reader(artifact.tree)) or Identity(id="", version="")
    package = Listed(worktree, release.config.package, identity, tuple(survey.addresses), release.unreleased)
    yield from _check_marketplaces(release, package, survey)


def check_release(release: Release) -> list[Finding]:
    return in_order(_findings(release))
