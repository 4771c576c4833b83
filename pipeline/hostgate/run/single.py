"""Runs one cell outside any release check, for commands that show its record."""

from dataclasses import replace

from hostgate.core.errors import MachineError
from hostgate.core.plan import Cell, Plan
from hostgate.core.record import Record
from hostgate.run.execute import execute
from hostgate.run.options import Options
from hostgate.run.progress import Progress
from hostgate.run.project import Project
from hostgate.run.store import Store


def run_cell(project: Project, plan: Plan, cell: Cell, options: Options, progress: Progress) -> tuple[Record, Store]:
    store = Store(project.scratch / "out")
    store.begin(plan)
    execute(project, plan, [cell], replace(options, out=store.folder), progress)
    if not (record := store.read(cell.name)):
        raise MachineError(f"{cell.name} left no record.")
    return record, store
