"""The static checks of a folder, an archive or a repository. They need no build and run none of the plugin's code."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from hostgate.api.format import Format, Listing, Survey, Surveyor, finding
from hostgate.builder import credentials
from hostgate.builder.discovery import Found, Marketplace, Package, discover, formats
from hostgate.builder.marketplaces import Listed, is_absent
from hostgate.builder.worktree import Worktree, join
from hostgate.core.artifact import Finding
from hostgate.core.errors import InputError
from hostgate.system.archive import ArchiveError, unpack


@dataclass(frozen=True)
class Checked:
    packages: list[Package]
    findings: list[Finding]


def run_survey(form: Format, survey: Survey) -> Survey:
    """A format's own checks, and those that are the same for every format."""
    if isinstance(form, Surveyor):
        form.survey(survey)
    else:
        survey.findings += form.check(survey.tree)
    for file, declaration in survey.declarations:
        survey.findings += credentials.in_declaration(file, declaration)
    survey.findings += disagreements(survey.versions)
    return survey


def disagreements(versions: dict[str, str]) -> Iterator[Finding]:
    first, wanted = next(iter(versions.items()), ("", ""))
    for file, version in versions.items():
        if version != wanted:
            yield finding("version-mismatch", file, f"It says {version}, and {first} says {wanted}. Make them equal.")


def source_survey(worktree: Worktree, package: Package) -> Survey:
    produced = cache(partial(worktree.produces, package.folder))
    return run_survey(formats()[package.format], Survey(worktree.root / package.folder, produced))


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(set(findings), key=lambda f: (f.severity, f.path, f.code, f.message))


def _within(folder: str, findings: Iterable[Finding]) -> Iterator[Finding]:
    return (found.model_copy(update={"path": join(folder, found.path)}) for found in findings)


def match_listings(market: Marketplace, packages: list[Listed]) -> Iterator[tuple[Listing, Listed | None]]:
    """Each entry with the package that it leads to, or else with the one whose name it has."""
    by_folder = {package.folder: package for package in packages}
    by_name = {package.identity.id: package for package in reversed(packages)}
    for listing in market.survey.listings:
        there = by_folder.get(listing.folder or "")
        meant = there and (there.identity.id == listing.name or there.is_reached_by(listing))
        yield listing, there if meant else by_name.get(listing.name)


def _check_marketplace(
    worktree: Worktree, market: Marketplace, packages: list[Listed], whole: bool
) -> Iterator[Finding]:
    concerned = whole
    for listing, package in match_listings(market, packages):
        if is_absent(worktree, listing) and (whole or package):
            message = f"The entry '{listing.name}' names {listing.folder}, which is not here. Correct its `source`."
            yield finding("path-missing", listing.file, message)
        # Seen from one folder, an entry for another folder may be for a namesake.
        elif package and (whole or listing.folder in (package.folder, ".", None)):
            concerned = True
            yield from package.check(listing)
    if concerned or (packages and not market.survey.listings):
        yield from market.survey.findings


def _check(worktree: Worktree, found: Found, *, built: bool, whole: bool) -> Iterator[Finding]:
    listed: dict[str, list[Listed]] = defaultdict(list)
    shipped: dict[str, set[str]] = defaultdict(set)
    versions: dict[str, dict[str, str]] = defaultdict(dict)
    for package in found.packages:
        folder = package.folder
        if built:
            survey = run_survey(formats()[package.format], Survey(worktree.root / folder))
        else:
            survey = source_survey(worktree, package)
        yield from _within(folder, survey.findings)
        shipped[folder].update(filter(survey.ships, found.files[folder]))
        versions[folder] |= dict(list(survey.versions.items())[:1])
        listed[package.format].append(Listed(worktree, folder, package.identity, tuple(survey.addresses)))
    for folder, declared in versions.items():  # one folder may hold the manifests of several hosts
        yield from _within(folder, disagreements(declared))
    yield from credentials.in_files(worktree.root, {join(f, name) for f, names in shipped.items() for name in names})
    for market in found.marketplaces:
        yield from _check_marketplace(worktree, market, listed[market.format], whole)


def _check_folder(worktree: Worktree, scope: str, shown: Path, *, built: bool) -> Checked:
    found = discover(worktree, scope)
    if not found.packages and not (scope == "." and found.marketplaces):
        raise InputError(
            f"{shown} holds no plugin of a known format ({', '.join(formats())}). "
            "Name a plugin's folder, its archive or its repository."
        )
    findings = _check(worktree, found, built=built, whole=scope == ".")
    up = "../" * (scope.count("/") + 1)

    def seen_from_scope(path: str) -> str:
        return path if scope == "." else path.removeprefix(f"{scope}/") if path.startswith(f"{scope}/") else up + path

    return Checked(found.packages, in_order(f.model_copy(update={"path": seen_from_scope(f.path)}) for f in findings))


def check_path(path: Path) -> Checked:
    """Paths in the findings are relative to `path`."""
    if path.is_dir():
        worktree = Worktree.around(folder := path.resolve())
        return _check_folder(worktree, folder.relative_to(worktree.root).as_posix(), path, built=False)
    if not path.is_file():
        raise InputError(f"{path} is neither a folder nor a file. Name a plugin's folder, archive or repository.")
    with tempfile.TemporaryDirectory(prefix="hostgate-") as scratch:
        try:
            root = unpack(path, Path(scratch))
        except ArchiveError as error:
            raise InputError(f"{error} Name a plugin's folder, or a .zip, .tgz or .whl of it.") from None
        entries = list(root.iterdir())
        if len(entries) == 1 and entries[0].is_dir() and not entries[0].name.startswith("."):
            root = entries[0]
        return _check_folder(Worktree(root, in_git=False), ".", path, built=True)
