"""Finds the plugin packages and marketplaces in a folder."""

import posixpath
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from hostgate.api.format import Format, Reader, Survey, Surveyor
from hostgate.api.registry import FORMATS
from hostgate.builder.marketplaces import is_absent, read_marketplace
from hostgate.builder.worktree import Worktree, above
from hostgate.core.artifact import Identity
from hostgate.core.errors import MachineError

_NOT_A_PRODUCT = re.compile(
    r"(^|/)(_*(tests?|fixtures?|mocks?)_*|test[-_]?(data|fixtures?)|e2e|vendor|third[-_]party|hostgate-out"
    r"|\.github/hostgate)(/|$)"
)
_MANIFESTS = (".json", ".yaml", ".yml", ".toml")


@dataclass(frozen=True)
class Package:
    format: str
    folder: str  # from the worktree's root
    identity: Identity  # empty if its manifest is broken


@dataclass(frozen=True)
class Marketplace:
    format: str
    file: str
    survey: Survey


@dataclass(frozen=True)
class Found:
    packages: list[Package]
    marketplaces: list[Marketplace]
    files: dict[str, list[str]]  # of each package's folder, relative to it


@cache
def formats() -> dict[str, Format]:
    found = {}
    for name in FORMATS.names():
        with suppress(MachineError):  # one that cannot be loaded is reported when a target asks for it
            found[name] = FORMATS[name]
    return found


def own_marketplaces(form: Format) -> list[str]:
    """Hosts fall back on each other's marketplace files. A file belongs to the host that looks for it first."""
    others = {
        other.marketplaces[0] for other in formats().values() if isinstance(other, Surveyor) and other.marketplaces
    }
    files = form.marketplaces if isinstance(form, Surveyor) else ()
    return [file for file in files if file == files[0] or file not in others]


def is_product(path: str) -> bool:
    return not _NOT_A_PRODUCT.search(path)


def identity_of(form: Format, read: Reader) -> Identity | None:
    try:
        return form.identify(read)
    except ValueError:
        return Identity(id="", version="")


def claims(form: Format, read: Reader) -> bool:
    if isinstance(form, Surveyor):
        return form.claims(read)
    try:
        return form.identify(read) is not None
    except ValueError as error:  # any project may have one of these, so a broken one proves no plugin
        return not str(error).startswith(("pyproject.toml", "package.json"))


def discover(worktree: Worktree, scope: str = ".") -> Found:
    """The packages in and below `scope`, and the marketplaces at the root."""
    files = worktree.files(scope)
    parents = {posixpath.dirname(name) or "." for name in files if name.endswith(_MANIFESTS)}
    # A manifest may lie in a folder of its own, such as .claude-plugin.
    parents |= {posixpath.dirname(folder) or "." for folder in parents if folder != scope}
    skip = 0 if scope == "." else len(scope)
    folders = {folder for folder in parents | {scope} if is_product(folder[skip:])}
    marketplaces = [
        Marketplace(name, file, read_marketplace(worktree, form, file))
        for name, form in formats().items()
        for file in own_marketplaces(form)
        if (worktree.root / file).is_file()
    ]
    # A host's marketplace may list a plugin that has only another host's manifest.
    listed = {
        (market.format, listing.folder)
        for market in marketplaces
        for listing in market.survey.listings
        if not listing.url and not is_absent(worktree, listing)
    }
    packages = []
    for folder in sorted(folders):
        read = cache(worktree.reader(folder))
        for name, form in formats().items():
            if claims(form, read):
                packages.append(Package(name, folder, identity_of(form, read) or Identity(id="", version="")))
            elif (name, folder) in listed and (identity := identity_of(form, read)):
                packages.append(Package(name, folder, identity))
    # A Python project and the import package inside it are one plugin.
    known = set(packages)
    packages = [p for p in packages if isinstance(formats()[p.format], Surveyor) or not _is_inner(p, known)]
    return Found(packages, marketplaces, _by_folder(files, {package.folder for package in packages}))


def _is_inner(package: Package, known: set[Package]) -> bool:
    return any(replace(package, folder=folder) in known for folder in above(package.folder)[1:])


def _by_folder(files: list[str], folders: set[str]) -> dict[str, list[str]]:
    owned = defaultdict(list)
    for name in files:
        for folder in folders.intersection(above(posixpath.dirname(name) or ".")):
            owned[folder].append(name if folder == "." else name[len(folder) + 1 :])
    return owned
