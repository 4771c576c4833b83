"""A package's version at a commit, and its previous release."""

from contextlib import suppress
from pathlib import PurePosixPath

from packaging.version import InvalidVersion, Version

from hostgate.api.format import Format, Reader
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


def _version(form: Format, read: Reader) -> str | None:
    try:
        identity = form.identify(read)
    except ValueError:  # the build reports a broken manifest
        return ""
    return identity.version if identity else None


def revision(source: Source, form: Format, package: str, commit: str, name: str) -> Revision | None:
    """None if the commit has no such package."""
    version = _version(form, source.reader(commit, package))
    return None if version is None else Revision(commit=commit, name=name, version=version)


def last_lower(source: Source, form: Format, package: str, current: Revision) -> Revision | None:
    """The last commit on the main line at which the package had a lower version: the one just before the bump.

    The version can change only with a file that was read to find it, so only those changes are visited.
    """
    watched: set[str] = set()

    def version_at(commit: str) -> str:
        def read(name: str) -> bytes | None:
            watched.add(str(PurePosixPath(package, name)))
            return source.reader(commit, package)(name)

        return _version(form, read) or ""

    commit, limit = current.commit, 1
    if parse_version(version_at(commit)) is None:
        return None
    while batch := source.before_changes(commit, sorted(watched), limit):
        known, limit = len(watched), limit * 4
        for commit in batch:
            if is_higher(current.version, version := version_at(commit)):
                return Revision(commit=commit, name=commit[:10], version=version)
            if len(watched) > known:  # the manifest had another name here
                break
    return None
