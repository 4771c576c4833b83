"""The cells that a person checks by hand."""

from collections.abc import Iterable
from pathlib import Path

from hostgate.core.errors import InputError
from hostgate.core.manual import ManualRecord, load_manual
from hostgate.core.plan import Cell
from hostgate.core.record import Condition, RanOn, Shipped, Verdict, outcome
from hostgate.core.text import printable

FOLDER = "manual"


def manual_records(files: Iterable[Path], out: Path) -> dict[str, ManualRecord]:
    """By host: the files named, or else those that `hostgate manual` left in the output folder."""
    records = [load_manual(path) for path in list(files) or sorted((out / FOLDER).glob("*.json"))]
    if len({record.host for record in records}) < len(records):
        raise InputError("Two manual records are for the same host. Pass one with --manual.")
    return {record.host: record for record in records}


def judge(cell: Cell, record: ManualRecord | None, shipped: Shipped) -> tuple[tuple[Condition, ...], RanOn]:
    fix = f"Run `hostgate manual {cell.host}`."
    if record and record.artifact.sha256 != shipped.sha256:
        hashes = printable(f"{record.artifact.sha256[:12]}, not {shipped.sha256[:12]}")
        why = f"The manual record is refused: it is for other bytes ({hashes}). {fix} Or remove the record."
        return (outcome(Verdict.NOT_RUN, why),), RanOn()
    if not record or cell.variant not in record.cells:
        return (outcome(Verdict.NOT_RUN, f"Nobody has checked these bytes in the desktop app. {fix}"),), RanOn()
    answers = record.cells[cell.variant]
    ran_on = RanOn(
        host_version=printable(record.app), install_method="by hand", model="live", manual=True, system=record.system
    )
    passed = {answer.name for answer in answers if answer.verdict is Verdict.PASS}
    if passed < set(cell.params["steps"]) and not any(answer.verdict is Verdict.FAIL for answer in answers):
        return (outcome(Verdict.NOT_RUN, f"Some steps were skipped. {fix}"),), ran_on
    return answers, ran_on
