"""The commands that run cells: the whole check, and each stage of it."""

from contextlib import suppress
from pathlib import Path

from hostgate.cli.display import show_report, show_stage, watching
from hostgate.cli.flags import Flags
from hostgate.cli.opening import open_project, options
from hostgate.cli.terminal import say
from hostgate.core.errors import Exit, InputError
from hostgate.core.plan import ONE_STAGE, Cell, Plan, Stage
from hostgate.core.text import suggest
from hostgate.report.gate import decide
from hostgate.run.execute import execute
from hostgate.run.options import Options
from hostgate.run.planning import make_plan
from hostgate.run.project import Project
from hostgate.run.reporting import compared, read_snapshot, thinned, write_reports
from hostgate.run.store import Store
from hostgate.system.janitor import remove_tree

_HOST_STAGES = ("install", "cases", "upgrade", "all")


def _run(project: Project, plan: Plan, cells: list[Cell], chosen: Options, built: Store | None = None) -> None:
    with watching(cells) as progress:
        execute(project, plan, cells, chosen, progress, built)


def check(flags: Flags, stage: Stage | None = None) -> int:
    store = Store(Path(flags.out))
    old = read_snapshot(flags.against)  # before the claim, as it may be this folder's
    with store.claim(), open_project(flags) as project:
        chosen = options(flags, stage)
        plan = make_plan(project, chosen)
        if chosen.ref == "HEAD" and not chosen.dirty and project.source.has_changes():
            say("The working tree has uncommitted changes. They are not tested; --dirty would test them.")
        store.begin(plan)
        try:
            _run(project, plan, plan.chosen(), chosen)
        finally:
            report = write_reports(compared(decide(plan, store.all()), old), store)
    show_report(report, store.folder)
    return report.exit_code(require_go=flags.require_go)


def _conclude(plan: Plan, cells: list[Cell], store: Store) -> int:
    """A stage passes if none of its own cells is red. Only `report` decides on the release."""
    part = plan.model_copy(update={"selected": tuple(cell.name for cell in cells), "narrowed_by": (ONE_STAGE,)})
    report = decide(part, filter(None, (store.read(cell.name) for cell in cells)))
    show_stage(report)
    return report.exit_code() if report.red else Exit.OK


def _static(plan: Plan, labels: set[str]) -> list[Cell]:
    return [cell for cell in plan.cells if cell.host in labels and not cell.on_host]


def build(flags: Flags) -> int:
    store = Store(Path(flags.out))
    with store.claim(), open_project(flags) as project:
        chosen = options(flags)
        plan = make_plan(project, chosen)
        cells = _static(plan, {cell.host for cell in plan.chosen()})
        # The folder asks for every chosen cell, so that `report` misses a stage or a shard that never ran.
        selected = tuple(dict.fromkeys((*plan.selected, *(cell.name for cell in cells))))
        store.begin(plan.model_copy(update={"selected": selected, "narrowed_by": ()}))
        _run(project, plan, cells, chosen)
    return _conclude(plan, cells, store)


def _is_built(store: Store, plan: Plan, label: str) -> bool:
    records = (store.read(cell.name) for cell in _static(plan, {label}))
    return all(record and record.plan == plan.digest for record in records)


def stage(flags: Flags) -> int:
    if flags.name not in _HOST_STAGES:
        raise InputError(f"Unknown stage '{flags.name}'. {suggest(flags.name, _HOST_STAGES)}")
    store = Store(Path(flags.out))
    with store.claim(), open_project(flags) as project:
        chosen = options(flags)
        plan = make_plan(project, chosen)
        cells = [cell for cell in plan.chosen() if cell.on_host and flags.name in ("all", cell.stage)]
        built = Store(Path(flags.built)) if flags.built else store
        if flags.built and built.plan().digest != plan.digest:
            raise InputError(f"{built.folder} was built from another commit, target file or set of flags. Build again.")
        unbuilt = {cell.host for cell in cells if not _is_built(built, plan, cell.host)}
        if unbuilt and flags.built:
            raise InputError(f"{built.folder} holds no build for {', '.join(sorted(unbuilt))}. Build with that --host.")
        static = _static(plan, unbuilt)
        _join(store, plan, [*static, *cells])
        if static:
            for label in unbuilt:
                remove_tree(store.artifacts / label)  # what an interrupted build left
            _run(project, plan, static, chosen)
        _run(project, plan, cells, chosen, built)
    if not cells:
        say(f"The plan has no {flags.name} cells for this host.")
        return Exit.OK
    return _conclude(plan, [*static, *cells], store)


def _join(store: Store, plan: Plan, cells: list[Cell]) -> None:
    """Add cells to what the folder holds if that is of the same plan, and start anew if it is not."""
    names = tuple(cell.name for cell in cells)
    narrowed = thinned(plan, names)
    with suppress(InputError):
        if (held := store.plan()).digest == plan.digest:
            selected = tuple(dict.fromkeys((*held.selected, *names)))
            narrowed = tuple(dict.fromkeys((*held.narrowed_by, *narrowed)))
            store.save_plan(held.model_copy(update={"selected": selected, "narrowed_by": narrowed}))
            for name in names:
                store.path(name).unlink(missing_ok=True)
            return
    store.begin(plan.model_copy(update={"selected": names, "narrowed_by": narrowed}))
