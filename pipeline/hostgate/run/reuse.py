"""The cache of records that `--reuse` and bisect read, by a fingerprint of every input."""

from collections.abc import Collection, Mapping
from pathlib import Path

from hostgate.core.artifact import Artifact
from hostgate.core.model import digest
from hostgate.core.plan import Cell, Plan
from hostgate.core.record import Record, Verdict
from hostgate.run.packages import Packages
from hostgate.run.store import read_record
from hostgate.system.cache import cache_root
from hostgate.system.files import files_in, sha256, write_atomic


def _content(artifact: Artifact | None) -> object:
    if artifact is None:
        return None
    fetched = [(name, (artifact.dependencies / name).stat().st_size) for name in files_in(artifact.dependencies)]
    return artifact.sha256, [sha256(sibling) for sibling in artifact.siblings], fetched


def fingerprints(
    cells: Mapping[str, Cell], shared: object, packages: Packages, programs: Mapping[str, Path]
) -> dict[str, str]:
    """For the cells of one worker. `shared` stands for the host, the target file and hostgate itself."""
    stamps = {name: (path, path.stat().st_mtime) for name, path in programs.items()}
    every = digest(shared, stamps, _content(packages.current))
    upgrade = digest(_content(packages.previous), _content(packages.reversioned))

    def own(cell: Cell) -> object:
        neighbours = [name for name, other in cells.items() if cell.reads_all and other.stage == cell.stage]
        return cell.model_dump(), cell.stage == "upgrade" and upgrade, neighbours

    return {name: digest(every, own(cell)) for name, cell in cells.items()}


def _file(fingerprint: str) -> Path:
    return cache_root() / "records" / f"{fingerprint}.json"


def remember(record: Record) -> None:
    if record.fingerprint and record.verdict in (Verdict.PASS, Verdict.FAIL):
        write_atomic(_file(record.fingerprint), record.model_dump_json())


def recall(
    cells: Mapping[str, Cell], prints: Mapping[str, str], plan: Plan, wanted: Collection[Verdict]
) -> list[Record]:
    """Earlier records of the very same inputs and of a wanted verdict, as records of this plan."""
    earlier = (read_record(_file(prints[name])) for name in cells if prints[name] and wanted)
    usable = {record.cell: record for record in earlier if record and record.verdict in wanted}
    # A cell that judges the turns of its stage must see them all again, or none.
    running = {cell.stage for name, cell in cells.items() if name not in usable}
    again = {cell.stage for cell in cells.values() if cell.reads_all and cell.stage in running}
    return [_as_reused(record, plan) for name, record in usable.items() if cells[name].stage not in again]


def _as_reused(record: Record, plan: Plan) -> Record:
    turns = tuple(turn.model_copy(update={"file": ""}) for turn in record.turns)  # those files stayed with that run
    return record.model_copy(update={"plan": plan.digest, "reused": True, "turns": turns})
