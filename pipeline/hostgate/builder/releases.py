"""A package's version at a commit, and its previous release."""

from contextlib import suppress

from packaging.version import InvalidVersion, Version

from hostgate.api.format import Format
from hostgate.builder.source import Source
from hostgate.core.plan import Revision

NO_PREVIOUS = "none"
LOWER_VERSION = "lower-version"


def parse_version(text: str) -> Version | None:
    """Also reads semver's pre-releases, such as 1.0.0-nightly.3, as coming before their release."""
    for spelling in (text, f"{text.partition('-')[0]}.dev0"):
        with suppress(InvalidVersion):
            return Version(spelling)
    return None


def is_higher(version: str, than: str) -> bool:
    new, old = parse_version(version), parse_version(than)
    return new is not None and old is not None and new > old


def next_version(version: str) -> str:
    old = parse_version(version) or Version("0")
    return f"{old.major}.{old.minor}.{old.micro + 1}"


def revision(source: Source, form: Format, package: str, commit: str, name: str) -> Revision | None:
    """None if the commit has no such package."""
    try:
        identity = form.identify(source.reader(commit, package))
    except ValueError:  # the build reports a broken manifest
        return Revision(commit=commit, name=name, version="")
    return Revision(commit=commit, name=name, version=identity.version) if identity else None


def last_lower(source: Source, form: Format, package: str, current: Revision) -> Revision | None:
    """The last commit at which the package had a lower version."""
    for commit in source.history(current.commit, package):
        found = revision(source, form, package, commit, commit[:10])
        if found and is_higher(current.version, found.version):
            return found
    return None
