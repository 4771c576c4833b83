"""What a run was asked to do."""

from dataclasses import dataclass, field
from pathlib import Path

from hostgate.core.plan import Stage
from hostgate.core.record import Verdict


@dataclass(frozen=True)
class Options:
    ref: str = "HEAD"
    previous: str | None = None  # overrides the target's previous release
    hosts: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    stage: Stage | None = None
    out: Path = Path("hostgate-out")
    jobs: int | None = None
    live: bool = False
    repeat: int = 1
    manual: tuple[Path, ...] = ()
    dirty: bool = False
    unreleased: bool = False
    fresh: bool = False
    reuse: frozenset[Verdict] = frozenset()  # the verdicts that may come from earlier runs
    controls: Path | None = None  # a folder in which runs share the turn on the bare host
    keep: bool = False
    host_versions: dict[str, str] = field(default_factory=dict)
    host_paths: dict[str, Path] = field(default_factory=dict)
    rerun: tuple[str, ...] = ("hostgate", "release-check")
