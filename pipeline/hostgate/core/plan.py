"""Which cells a commit must pass, and which of them a run was asked for."""

from functools import cached_property
from typing import Literal

from hostgate.core.host import Wanted
from hostgate.core.model import Json, Model, digest
from hostgate.core.record import Condition
from hostgate.core.target import Waiver

Stage = Literal["build", "install", "cases", "upgrade"]
ONE_STAGE = "one stage"  # in `Plan.narrowed_by`


class Case(Model):
    """One variant of a case, as a suite declares it."""

    id: str
    variant: str = "default"
    test: str = ""  # "path/to/file.py::function", relative to the suite's folder
    stage: Stage = "cases"
    needs: tuple[str, ...] = ()  # capabilities; without one the cell is BLOCKED
    after: tuple[str, ...] = ()  # globs of cells on other hosts; unless they all pass, it is BLOCKED
    params: Json = {}
    order: int = 0  # cells that share settings run next to each other
    decided: Condition | None = None  # the outcome of a cell that cannot run in this plan
    with_plugin: bool = True
    plain: bool = False  # an ordinary pytest test, whose passing is its condition
    manual: bool = False  # a person checks it; `params` holds the `steps` and the placeholders' `values`
    optional: bool = False  # a GO does not need it
    reads_all: bool = False  # it judges every turn that its worker ran before it


class Cell(Case):
    suite: str
    host: str  # the label of a PlannedHost

    @property
    def name(self) -> str:
        return f"{self.id}/{self.host}/{self.variant}"

    @property
    def on_host(self) -> bool:
        return self.stage != "build"


class Revision(Model):
    commit: str
    name: str  # as the user or the tag spells it
    version: str  # the package's own; empty if it declares none


class PlannedHost(Model):
    label: str  # the driver's id, with "@version" where the target lists several
    driver: str
    wanted: Wanted
    optional: bool
    suites: tuple[str, ...]
    current: Revision
    previous: Revision | None


class Plan(Model):
    format: Literal[1] = 1
    plugin: str
    commit: str
    inputs: str  # a digest of the target file and of hostgate itself
    hosts: tuple[PlannedHost, ...]
    cells: tuple[Cell, ...]  # the whole plan, selected or not
    waivers: tuple[Waiver, ...] = ()
    notes: tuple[str, ...] = ()
    dirty: bool = False
    unreleased: bool = False
    live: bool = False
    repeat: int = 1
    # The rest may differ between the shards of one plan.
    selected: tuple[str, ...] = ()
    narrowed_by: tuple[str, ...] = ()  # the flags that made the selection
    rerun: tuple[str, ...] = ()  # the command that repeats the run, without its selection

    @cached_property
    def digest(self) -> str:
        # Without defaults, so that a field added in a later release leaves the digest of a stored plan as it was.
        return digest(self.model_dump(exclude={"selected", "narrowed_by", "rerun"}, exclude_defaults=True))

    def host(self, label: str) -> PlannedHost:
        return next(host for host in self.hosts if host.label == label)

    def chosen(self, host: str | None = None) -> list[Cell]:
        selected = set(self.selected)
        return [cell for cell in self.cells if cell.name in selected and host in (None, cell.host)]

    def required(self) -> set[str]:
        """The cells that a GO needs."""
        optional = {host.label for host in self.hosts if host.optional}
        return {cell.name for cell in self.cells if cell.host not in optional and not cell.optional}
