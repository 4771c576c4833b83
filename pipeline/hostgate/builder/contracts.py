"""The static checks of a release."""

from collections.abc import Iterator
from dataclasses import dataclass

from hostgate.api.format import Format
from hostgate.builder.build import Build
from hostgate.core.artifact import Artifact, Finding
from hostgate.core.target import HostConfig


@dataclass(frozen=True)
class Release:
    config: HostConfig
    form: Format
    build: Build
    artifact: Artifact
    previous: Artifact | None
    unreleased: bool


def check_release(release: Release) -> Iterator[Finding]:
    yield from release.form.check(release.artifact.tree)
