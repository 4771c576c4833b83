"""Runs the chosen cells on commits or host versions, through the same pipeline as a release check."""

import itertools
import shutil
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from hostgate.cli.bisect.search import Purpose
from hostgate.cli.bisect.trial import Trial, read_rows
from hostgate.core.errors import InputError
from hostgate.core.plan import Plan
from hostgate.report.gate import Report, decide
from hostgate.run.execute import allowed_jobs, execute
from hostgate.run.options import Options
from hostgate.run.planning import make_plan
from hostgate.run.progress import Progress
from hostgate.run.project import Project
from hostgate.run.reporting import write_reports
from hostgate.run.store import Store
from hostgate.system.janitor import remove_tree
from hostgate.system.process import STOP


@dataclass(frozen=True)
class _Run:
    plan: Plan
    options: Options
    work: Path  # removed after the run, or checkouts and their node_modules would pile up


class HostJudge:
    """`reference` is the plan of the bad end, where the user's globs were checked. Older commits may lack its cells."""

    def __init__(self, project: Project, reference: Plan, options_for: Callable[[str], Options]) -> None:
        self._project, self._reference, self._options_for = project, reference, options_for
        self._builds_alone = all(cell.id == "build" for cell in reference.chosen())
        self.cells = [cell.name for cell in reference.chosen() if not cell.manual]  # nobody is there to do those
        self._numbers = itertools.count(1)
        self._stores: dict[str, Store] = {}
        self.reports: dict[str, Report] = {}  # the latest of each subject
        self.host_runs = 0

    def _selection(self, plan: Plan, wanted: Collection[str]) -> tuple[str, ...]:
        """A cell that judges its worker's earlier turns needs its neighbours to run too."""
        whole = {cell.host for cell in plan.cells if cell.reads_all and cell.name in wanted}
        names = {*wanted, *(cell.name for cell in plan.cells if cell.host in whole and cell.name in self.cells)}
        return tuple(cell.name for cell in plan.cells if cell.name in names)

    def _prepare(self, subject: str, wanted: Collection[str], purpose: Purpose) -> _Run:
        options = self._options_for(subject)
        labels = tuple(dict.fromkeys(cell.host for cell in self._reference.chosen()))
        plan = make_plan(self._project, replace(options, hosts=labels, only=()))
        number = next(self._numbers)
        sharing = purpose is not Purpose.CONFIRM and not options.fresh
        options = replace(
            options,
            out=self._project.scratch / f"out{number}",
            reuse=options.reuse if purpose is Purpose.STEP else frozenset(),
            controls=self._project.scratch / "controls" if sharing else None,
        )
        plan = plan.model_copy(update={"selected": self._selection(plan, wanted)})
        return _Run(plan, options, self._project.scratch / f"s{number}")

    def _execute(self, run: _Run, jobs: int) -> Report:
        store = Store(run.options.out)
        store.begin(run.plan)
        run.work.mkdir()
        project = replace(self._project, scratch=run.work)
        execute(project, run.plan, run.plan.chosen(), replace(run.options, jobs=jobs), Progress())
        if not run.options.keep:
            remove_tree(run.work)
        return decide(run.plan, store.all())

    def _execute_all(self, runs: list[_Run]) -> list[Report]:
        if not runs:
            return []
        jobs = allowed_jobs(self._project, runs[0].plan, runs[0].options)
        at_once = min(jobs, len(runs))
        with ThreadPoolExecutor(at_once) as pool:
            try:
                return list(pool.map(lambda run: self._execute(run, jobs // at_once), runs))
            except BaseException:
                STOP.set()
                pool.shutdown(cancel_futures=True)
                raise

    def __call__(self, subjects: Sequence[str], wanted: Collection[str], purpose: Purpose) -> list[Trial]:
        runs, trials = {}, {}
        for subject in subjects:
            try:
                runs[subject] = self._prepare(subject, wanted, purpose)
            except InputError as error:  # the same input planned at the bad end, so this commit is the cause
                trials[subject] = Trial(subject, {}, str(error))
        for (subject, run), report in zip(runs.items(), self._execute_all(list(runs.values())), strict=True):
            self.reports[subject], self._stores[subject] = report, Store(run.options.out)
            self.host_runs += any(r.cell.on_host and r.record.seconds and not r.record.reused for r in report.rows)
            trials[subject] = read_rows(subject, report.rows, builds_alone=self._builds_alone).only(wanted)
        return [trials[subject] for subject in subjects]

    def publish(self, subject: str, into: Store) -> None:
        """Write the reports of a subject's latest run."""
        if report := self.reports.get(subject):
            into.begin(report.plan)
            shutil.copytree(self._stores[subject].folder, into.folder, dirs_exist_ok=True)
            write_reports(report, into)
