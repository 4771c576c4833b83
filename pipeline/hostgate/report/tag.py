"""Whether a release tag names the version that was tested."""

import re
from collections.abc import Mapping
from contextlib import suppress

from packaging.version import InvalidVersion, Version

from hostgate.core.record import Shipped


def _names(tag: str, version: str) -> bool:
    if not (found := re.search(r"(?:^|[-/@_])v?(\d+\.\d.*|\d+$)", tag)):
        return False
    with suppress(InvalidVersion):  # a wheel spells 1.0.0-rc.1 as 1.0.0rc1
        return Version(found[1]) == Version(version)
    return found[1] == version


def tag_problems(tag: str, artifacts: Mapping[str, Shipped]) -> list[str]:
    """A package that declares no version has none to disagree with."""
    wrong = [f"{host} has {a.version}" for host, a in artifacts.items() if a.version and not _names(tag, a.version)]
    fix = "Bump the version, or tag the right commit."
    return [f"The tag {tag} does not match the plugin's version: {', '.join(wrong)}. {fix}"] if wrong else []
