"""From output folders to a decision, its reports and the files to publish."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hostgate.core.errors import InputError
from hostgate.core.plan import Plan
from hostgate.core.record import Record, Shipped
from hostgate.report import html, json_report, junit, markdown
from hostgate.report.changes import Snapshot, compare
from hostgate.report.gate import Report, decide
from hostgate.run.packages import CURRENT
from hostgate.run.store import Store
from hostgate.system.files import read_json, sha256, write_atomic

# report.json comes last: a reader that finds it finds the others too.
_RENDERERS = {
    "junit.xml": junit.render,
    "report.md": markdown.render,
    "report.html": html.render,
    "report.json": json_report.render,
}


def write_reports(report: Report, store: Store) -> Report:
    for name, render in _RENDERERS.items():
        write_atomic(store.folder / name, render(report))
    return report


def read_snapshot(given: str | None) -> Snapshot | None:
    if given is None:
        return None
    file = Path(given, "report.json") if Path(given).is_dir() else Path(given)
    fix = "Name the output folder of a finished run, or its report.json."
    try:
        return Snapshot.model_validate(read_json(file))
    except OSError as error:
        raise InputError(f"--against: cannot read {file}: {error.strerror}. {fix}") from None
    except ValueError:
        raise InputError(f"--against: {file} is not a hostgate report of schema 1. {fix}") from None


def compared(report: Report, old: Snapshot | None) -> Report:
    if old is None:
        return report
    return replace(report, comparison=compare(old, Snapshot.model_validate(json_report.data(report))))


def thinned(plan: Plan, names: Collection[str]) -> tuple[str, ...]:
    """The flag to blame if a cell that judges its neighbours' turns is to run without them. Nothing makes up for it."""
    judges = {(cell.host, cell.stage) for cell in plan.cells if cell.reads_all and cell.name in names}
    neighbours = (cell for cell in plan.cells if (cell.host, cell.stage) in judges and not cell.optional)
    return ("--only",) if any(cell.name not in names for cell in neighbours) else ()


def _difference(theirs: Plan, plan: Plan) -> str:
    if theirs.commit != plan.commit:
        return f"another commit, {theirs.commit[:12]}"
    if theirs.inputs != plan.inputs:
        return "another target file or version of hostgate"
    return "another set of flags or tags"


def _fault(shard: Store, theirs: Plan | None, plan: Plan, records: list[Record]) -> str:
    if theirs is None:
        return "is missing or corrupt"
    if theirs.digest != plan.digest:
        return f"is of {_difference(theirs, plan)}"
    # Another shard may hold the same cells, so the gate would not miss these.
    if len(records) < len(list(shard.records.glob("*.json"))):
        return "holds a corrupt record"
    return ""


def merge(
    shards: Sequence[Store], expected: Plan | None = None, *, tag: str | None = None, as_shards: bool = True
) -> Report:
    """Decide on the records of output folders. Without `expected`, the first readable plan is the plan.

    As shards, the flags that split the work between the folders do not count against a GO.
    """
    plans: dict[Store, Plan] = {}
    for shard in shards:
        with suppress(InputError):
            plans[shard] = shard.plan()
    plan = expected or next(iter(plans.values()), None) or shards[0].plan()
    found = [(shard, shard.all()) for shard in shards]
    faults = [(shard, _fault(shard, plans.get(shard), plan, records)) for shard, records in found]
    if len(shards) > 1:  # another shard may hold the same cells
        faults += [(s, "holds no record") for s, records in found if not records and s in plans and plans[s].selected]
    problems = [f"The shard {shard.folder.name} {fault}." for shard, fault in faults if fault]
    fitting = [theirs for theirs in plans.values() if theirs.digest == plan.digest]
    selected = {name for theirs in fitting for name in theirs.selected}
    if not fitting or plan.narrowed_by:  # cells that were asked for by name must be there
        selected |= set(plan.selected)
    narrowed = [flag for theirs in fitting for flag in theirs.narrowed_by]
    if as_shards and selected >= plan.required():
        # Not `thinned`: a folder's selection grows with each stage, and may no longer show the gap.
        judging = {cell.name for cell in plan.cells if cell.reads_all}
        narrowed = ["--only" for p in fitting if "--only" in p.narrowed_by and judging & set(p.selected)]
    update = {"selected": tuple(sorted(selected)), "narrowed_by": tuple(dict.fromkeys(narrowed))}
    return decide(plan.model_copy(update=update), [r for _, records in found for r in records], problems, tag=tag)


def _tested(host: str, shipped: Shipped, shards: Sequence[Store]) -> Path | None:
    files = (file for shard in shards for file in (shard.artifacts / host / CURRENT).glob("*") if file.is_file())
    return next((file for file in files if sha256(file) == shipped.sha256), None)


def release_files(report: Report, shards: Sequence[Store]) -> tuple[dict[str, Path], list[str]]:
    """The files whose hashes the records name, by the name to publish each under, and the problems in finding them."""
    hashes = defaultdict(set)
    for shipped in report.artifacts.values():
        hashes[shipped.name].add(shipped.sha256)
    files, problems = {}, []
    for host, shipped in report.artifacts.items():
        if file := _tested(host, shipped, shards):
            files[file.name if len(hashes[shipped.name]) == 1 else f"{host}-{file.name}"] = file
        else:
            problems.append(f"No shard holds the {shipped.name} that was tested on {host}, so it cannot be shipped.")
    return files, problems


def ship(files: dict[str, Path], folder: Path) -> None:
    """The folder appears whole or not at all."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".partial-") as scratch:
        draft = Path(scratch, "draft")
        write_atomic(draft / "SHA256SUMS", "".join(f"{sha256(file)}  {name}\n" for name, file in files.items()))
        for name, file in files.items():
            shutil.copyfile(file, draft / name)
        draft.replace(folder)
