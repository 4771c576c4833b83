"""`hostgate report`."""

from pathlib import Path

from hostgate.cli import actions
from hostgate.cli.display import show_report
from hostgate.cli.flags import PLANNING, REF, Flags
from hostgate.cli.opening import open_project, options
from hostgate.core.errors import InputError
from hostgate.core.plan import Plan
from hostgate.report.gate import Decision, refused
from hostgate.run.planning import make_plan
from hostgate.run.reporting import compared, merge, read_snapshot, release_files, ship, write_reports
from hostgate.run.store import Store


def _expected(flags: Flags) -> Plan | None:
    if not any(getattr(flags, flag.name) for flag in (REF, *PLANNING)):
        return None
    with open_project(flags) as project:
        return make_plan(project, options(flags))


def report(flags: Flags) -> int:
    store = Store(Path(flags.out))
    shards = [Store(Path(folder)) for folder in flags.shard or ()]
    release = None if flags.ship is None else Path(flags.ship).absolute()
    # Bad input is refused before the claim, which removes the folder's reports.
    if release and release.exists() and (not release.is_dir() or any(release.iterdir())):
        raise InputError(f"--ship: {release} is not empty. Name a new or empty folder.")
    if flags.github:
        actions.require_runner()
    if not shards:
        store.plan()
    old, expected = read_snapshot(flags.against), _expected(flags)
    with store.claim():
        merged = merge(shards or [store], expected, tag=flags.tag, as_shards=bool(shards))
        if release and merged.decision is Decision.GO:
            files, problems = release_files(merged, shards or [store])
            if problems:
                merged = refused(merged, problems)
            else:
                ship(files, release)
        merged = write_reports(compared(merged, old), store)
    show_report(merged, store.folder)
    if flags.github:
        actions.put_report(merged)
    return merged.exit_code(require_go=flags.require_go or bool(release))
