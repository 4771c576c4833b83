"""All that a worker is told."""

from pathlib import Path

from hostgate.core.artifact import Artifact
from hostgate.core.host import Installation
from hostgate.core.model import Model
from hostgate.core.plan import Cell, PlannedHost
from hostgate.core.record import RanOn
from hostgate.core.target import HostConfig, Target

JOB_FILE = "job.json"


class Job(Model):
    plan: str  # its digest
    host: PlannedHost
    cells: tuple[Cell, ...]
    fingerprints: dict[str, str]
    target: Target
    target_folder: Path
    installation: Installation
    programs: dict[str, Path]  # the host's PATH
    artifact: Artifact
    previous: Artifact | None
    reversioned: Artifact | None  # what an unreleased commit is upgraded to
    ran_on: RanOn
    folder: Path  # the worker's own
    out: Path
    controls: Path | None = None
    fresh: bool
    keep: bool
    repeat: int
    environ: dict[str, str]  # the variables that suites ask for
    relay: Path | None  # the main process's socket
    backends: tuple[str, ...]  # the suites whose real backend it relays
    live_model: str  # empty unless it relays one
    live_timeout: float

    @property
    def config(self) -> HostConfig:
        return self.target.hosts[self.host.driver]

    def tell(self, line: str) -> None:
        with (self.folder / "told.txt").open("a", encoding="utf-8") as file:
            print(line, file=file)

    def told(self) -> list[str]:
        file = self.folder / "told.txt"
        return file.read_text(encoding="utf-8").splitlines() if file.exists() else []
