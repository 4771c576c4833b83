"""What a GO needs beyond its cells, because of something that one of them found."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from hostgate.core.record import Record, Verdict


def _driver(record: Record) -> str:
    return record.cell.split("/")[1].partition("@")[0]


def unmet(records: Sequence[Record]) -> Iterator[str]:
    for demand in dict.fromkeys(demand for record in records for demand in record.demands):
        fitting = [record for record in records if fnmatchcase(record.cell, demand.cells)]
        needed = max(1, min(demand.hosts, len(set(map(_driver, fitting)))))  # a plugin may have one host alone
        passed = {_driver(r) for r in fitting if r.verdict is Verdict.PASS and r.ran_on.model == "live"}
        if len(passed) < needed:
            rule = f"{demand.cells} must pass with --live on {needed} host{'s' * (needed > 1)}"
            yield f"{demand.reason}, so {rule}. It did on {len(passed)}."
