"""Computes the plan from declarations alone. It builds nothing and downloads nothing."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from hostgate.api.registry import FORMATS, HOSTS, SUITES, group
from hostgate.api.suite import Scope
from hostgate.builder import releases
from hostgate.core.errors import InputError
from hostgate.core.host import Wanted
from hostgate.core.model import digest
from hostgate.core.plan import Case, Cell, Plan, PlannedHost, Revision
from hostgate.core.record import Condition, Verdict, outcome
from hostgate.core.text import suggest
from hostgate.run.manual import manual_records
from hostgate.run.options import Options
from hostgate.run.project import Project, check_target
from hostgate.run.suites import suite_configs
from hostgate.system.files import files_in, sha256
from hostgate.system.toolbox import check_version

ALL_HOSTS = "all"
_LIVE_REQUIRED = Case(
    id="live", decided=outcome(Verdict.NOT_RUN, "The target requires live results for a GO. Run with --live.")
)


@cache
def code_digest() -> str:
    """Of hostgate and of every package that adds a driver, a format or a suite to it."""
    modules = {entry.module.partition(".")[0] for kind in ("hosts", "formats", "suites") for entry in group(kind)}
    hashes = {}
    for module in {"hostgate", *modules}:
        if (spec := find_spec(module)) and spec.origin:
            origin = Path(spec.origin)
            names = files_in(origin.parent) if spec.submodule_search_locations else [origin.name]
            hashes[module] = {name: sha256(origin.parent / name) for name in names if "__pycache__" not in name}
    return digest(hashes)


def _copies(project: Project, options: Options, driver: str) -> dict[str, Wanted]:
    """The copies of one host to run, by label."""
    config = project.target.hosts[driver]
    if driver in options.host_paths:
        return {driver: Wanted(path=options.host_paths[driver])}
    everywhere = None if config.path else options.host_versions.get(ALL_HOSTS)
    versions = options.host_versions.get(driver) or everywhere or config.version
    if not versions:
        path = (project.target_folder / Path(config.path).expanduser()).absolute() if config.path else None
        return {driver: Wanted(path=path)}
    versions = (versions,) if isinstance(versions, str) else versions
    return {driver if len(versions) == 1 else f"{driver}@{v}": Wanted(version=check_version(v)) for v in versions}


class _Planner:
    def __init__(self, project: Project, options: Options) -> None:
        self.project, self.options, self.source = project, options, project.source
        if options.dirty and options.ref != "HEAD":
            raise InputError("--dirty tests the working tree, so it cannot go with another revision. Drop one.")
        self.commit = self.source.commit_working_tree() if options.dirty else self.source.resolve(options.ref)
        self.tag = self.source.previous_tag(self.commit)
        self.resolve = cache(self.source.resolve)
        self.notes: list[str] = []

    def previous(self, driver: str, current: Revision) -> Revision | Condition | None:
        """The release to upgrade from, or why that is blocked, or None if no upgrade is owed."""
        target = self.project.target
        config, form = target.hosts[driver], FORMATS[HOSTS[driver].format]
        name = self.options.previous or config.previous or target.plugin.previous or self.tag
        if name == releases.NO_PREVIOUS:
            self.notes.append(f"{driver}: the target says that there is no previous release, so no upgrade is tested.")
            return None
        if name == releases.LOWER_VERSION:
            name = None
            if found := releases.last_lower(self.source, form, config.package, current):
                return found
        if name is None:
            fix = 'Tag it, name it with `previous` in the target file, or set `previous = "none"` for a first release.'
            return outcome(Verdict.BLOCKED, f"No previous release was found. {fix}")
        if not (found := releases.revision(self.source, form, config.package, self.resolve(name), name)):
            self.notes.append(f"{driver}: {config.package} is not in {name}, so there is no upgrade to test.")
        return found

    def hosts(self, driver: str) -> Iterator[tuple[PlannedHost, list[Cell]]]:
        config, host = self.project.target.hosts[driver], HOSTS[driver]
        current = releases.revision(self.source, FORMATS[host.format], config.package, self.commit, self.commit[:10])
        current = current or Revision(commit=self.commit, name=self.commit[:10], version="")
        found = self.previous(driver, current)
        scope = Scope(
            driver=driver,
            host=config,
            traits=host.traits,
            current=current,
            previous=found if isinstance(found, Revision) else None,
            no_upgrade=found if isinstance(found, Condition) else None,
            live=self.options.live,
            target_folder=self.project.target_folder,
            contains=lambda revision, name: self.source.contains(revision.commit, name),
        )
        configs = suite_configs(self.project.target, driver)
        cases = [(name, case) for name, table in configs.items() for case in SUITES[name].cases(table, scope)]
        if self.project.target.live.required and not self.options.live:
            cases.append(("", _LIVE_REQUIRED))
        if config.require_manual and not any(case.manual for _, case in cases):
            raise InputError(
                f"hosts.{driver}.require_manual is set, but its suites have nothing to check by hand there."
            )
        cases.sort(key=lambda item: item[1].order)
        for label, wanted in _copies(self.project, self.options, driver).items():
            cells = [Cell(id=name, stage="build", suite="contracts", host=label) for name in ("build", "contracts")]
            cells += [Cell(**dict(case), suite=suite, host=label) for suite, case in cases]
            planned = PlannedHost(
                label=label,
                driver=driver,
                wanted=wanted,
                optional=config.optional,
                suites=tuple(configs),
                current=current,
                previous=scope.previous,
            )
            yield planned, cells


def _matches(cell: Cell, pattern: str) -> bool:
    """A pattern may leave out the variant, or both host and variant."""
    return any(fnmatchcase(name, pattern) for name in (cell.name, f"{cell.id}/{cell.host}", cell.id))


def _select(hosts: list[PlannedHost], cells: list[Cell], options: Options) -> list[Cell]:
    names = {name for host in hosts for name in (host.label, host.driver)}
    for name in (*options.hosts, *(options.host_versions.keys() - {ALL_HOSTS}), *options.host_paths):
        if name in HOSTS.names() and name not in names:
            raise InputError(
                f"The target file has no [hosts.{name}] table. Add one, or use: {', '.join(sorted(names))}."
            )
        if name not in names:
            raise InputError(f"Unknown host '{name}'. {suggest(name, names)}")
    named = set(options.hosts)
    spelt = {part for pattern in options.only for part in pattern.split("/")[1:2]}
    labels = {
        host.label
        for host in hosts
        if ({host.label, host.driver} & named if named else not host.optional or host.label in spelt)
    }
    by_hand = manual_records(options.manual, options.out)
    if options.manual and (strays := by_hand.keys() - names):
        raise InputError(f"--manual names a record for {min(strays)}, which is not in the target file.")
    offered = [
        cell
        for cell in cells
        if cell.host in labels
        and options.stage in (None, cell.stage)
        and (not cell.optional or cell.host.partition("@")[0] in by_hand)
    ]
    if not offered:
        raise InputError(
            "No upgrade is planned for these hosts, as they have no previous release. Name one with --from."
            if labels
            else "Every host in the target file is optional. Name one with --host."
        )
    for pattern in options.only:
        if not any(_matches(cell, pattern) for cell in offered):
            hint = suggest(pattern, [cell.name if "/" in pattern else cell.id for cell in offered])
            raise InputError(f"--only '{pattern}' selects no cell; `hostgate plan` lists them. {hint}")
    return [cell for cell in offered if not options.only or any(_matches(cell, glob) for glob in options.only)]


def make_plan(project: Project, options: Options) -> Plan:
    check_target(project.target)
    planner = _Planner(project, options)
    planned = [item for driver in project.target.hosts for item in planner.hosts(driver)]
    hosts = [host for host, _ in planned]
    cells = [cell for _, own in planned for cell in own]
    names = [cell.name for cell in cells]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"Two cases are both called {twice}. Give each a name of its own.")
    suites = dict.fromkeys(name for host in hosts for name in host.suites)
    defaults = [waiver for name in suites for waiver in SUITES[name].waivers(live=options.live)]
    selected = _select(hosts, cells, options)
    narrowing = {"--host": options.hosts, "--only": options.only, "upgrade-test": options.stage}
    return Plan(
        plugin=project.target.plugin.id,
        commit=planner.commit,
        inputs=digest(project.target.model_dump(), code_digest()),
        hosts=tuple(hosts),
        cells=tuple(cells),
        waivers=(*project.target.waive, *defaults),
        notes=tuple(planner.notes),
        dirty=options.dirty,
        unreleased=options.unreleased or options.dirty,
        live=options.live,
        repeat=options.repeat,
        selected=tuple(cell.name for cell in selected),
        narrowed_by=tuple(flag for flag, given in narrowing.items() if given),
        rerun=options.rerun,
    )
