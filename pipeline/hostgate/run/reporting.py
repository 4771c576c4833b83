"""From output folders to a decision and its reports."""

from collections.abc import Sequence

from hostgate.core.errors import InputError
from hostgate.report import json_report, junit, markdown
from hostgate.report.gate import Report, decide
from hostgate.run.store import Store
from hostgate.system.files import write_atomic

# report.json comes last: a reader that finds it finds the others too.
_RENDERERS = {"junit.xml": junit.render, "report.md": markdown.render, "report.json": json_report.render}


def write_reports(report: Report, store: Store) -> Report:
    for name, render in _RENDERERS.items():
        write_atomic(store.folder / name, render(report))
    return report


def merge(shards: Sequence[Store]) -> Report:
    """Decide on the records of one or more output folders. The first one's plan is the plan."""
    plan, problems = shards[0].plan(), []
    selected, narrowed = set(plan.selected), plan.narrowed_by
    for shard in shards[1:]:
        try:
            theirs = shard.plan()
        except InputError:
            problems.append(f"The shard {shard.folder.name} is missing or corrupt.")
            continue
        if theirs.digest == plan.digest:
            selected |= set(theirs.selected)
        else:
            problems.append(f"The shard {shard.folder.name} is of another commit, target file or set of flags.")
    if len(shards) > 1 and selected >= plan.required():
        narrowed = ()
    plan = plan.model_copy(update={"selected": tuple(sorted(selected)), "narrowed_by": narrowed})
    return decide(plan, [record for shard in shards for record in shard.all()], problems)
