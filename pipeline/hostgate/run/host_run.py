"""Takes one host's cells from the build to their records. Whatever goes wrong, every cell gets one."""

import platform
import time
import traceback
from collections.abc import Iterable
from concurrent.futures import Future, wait
from contextlib import ExitStack
from typing import Any

from hostgate.api.registry import HOSTS, SUITES
from hostgate.core.after import held_back
from hostgate.core.errors import BlockedError, CommandError, HostgateError, PluginError
from hostgate.core.host import Installation
from hostgate.core.plan import Cell, Plan, PlannedHost
from hostgate.core.record import Condition, RanOn, Record, Verdict, outcome
from hostgate.core.text import printable
from hostgate.core.upstream import MODEL
from hostgate.run import manual, reuse
from hostgate.run.job import Job
from hostgate.run.options import Options
from hostgate.run.outside import Outside
from hostgate.run.packages import Packager, Packages, contract_conditions, required_programs
from hostgate.run.progress import Progress
from hostgate.run.project import Project
from hostgate.run.provisioning import provision
from hostgate.run.store import Store
from hostgate.run.supervising import Worker, start_worker
from hostgate.system.cache import cache_root
from hostgate.system.sandbox import isolation, port_taken, user_environment
from hostgate.system.toolbox import Toolbox


class HostRun:
    def __init__(
        self,
        project: Project,
        plan: Plan,
        host: PlannedHost,
        cells: list[Cell],
        options: Options,
        progress: Progress,
        built: Store | None,
        outside: Outside,
    ) -> None:
        self._project, self._plan, self._host, self._options, self._progress = project, plan, host, options, progress
        self._store, self._built = Store(options.out), built
        self._pending = {cell.name: cell for cell in cells}
        self.waits = any(cell.after for cell in cells)
        self._needs_host = any(cell.on_host and not cell.manual for cell in cells)
        self._config = project.target.hosts[host.driver]
        self._relay, self._upstreams = outside.socket, outside.upstreams.get(host.label, {})
        self.driver = HOSTS[host.driver]
        self._tools = Toolbox(project.scratch, self._say)
        self._installation: Future[Installation] = Future()
        self._ran_on = RanOn(system=platform.platform())
        self._packages: Packages | None = None
        self._running = ExitStack()
        self._worker: Worker | None = None

    def _say(self, status: str) -> None:
        self._progress.status(self._host.label, status)

    def provision(self) -> None:
        """Runs ahead of `run`, in another thread, so that downloads overlap with work."""
        try:
            if not (self._needs_host or "{host_prefix}" in str(self._config.build)):
                return
            installation = provision(self._host.driver, self._host.wanted, Toolbox(self._project.scratch, self._say))
            self._installation.set_result(installation)
        except BaseException as error:
            self._installation.set_exception(error)

    def run(self, after: Iterable[Future[None]] = (), *, spare_core: bool = False) -> None:
        """With a spare core, the worker starts during the build."""
        wait(after)
        try:
            with self._running:
                if spare_core and self._needs_host:
                    self._start_worker()
                self._run()
        except BlockedError as error:
            self._settle_rest(outcome(Verdict.BLOCKED, printable(str(error))))
        except (HostgateError, OSError) as error:
            self._settle_rest(outcome(Verdict.ERROR, printable(str(error))))
        except Exception:  # a bug in hostgate or a driver must not stop the other hosts
            self._settle_rest(outcome(Verdict.ERROR, printable(traceback.format_exc())))
        self._say("")

    def _start_worker(self) -> Worker:
        self._worker = self._worker or self._running.enter_context(start_worker(self._project.scratch))
        return self._worker

    def _settle(self, cells: Iterable[Cell], *conditions: Condition, **more: Any) -> None:
        shipped = self._packages.current.shipped if self._packages else None
        for cell in list(cells):
            found = Record(
                cell=cell.name,
                plan=self._plan.digest,
                conditions=(cell.decided,) if cell.decided else conditions,
                artifact=shipped,
                **{"ran_on": self._ran_on, **more},
            )
            self._done(self._store.write(found))

    def _settle_rest(self, condition: Condition) -> None:
        self._settle(self._pending.values(), condition)

    def _done(self, record: Record) -> None:
        del self._pending[record.cell]
        self._progress.record(record)

    def _static(self, case: str) -> list[Cell]:
        return [cell for cell in self._pending.values() if not cell.on_host and cell.id == case]

    def _run(self) -> None:
        try:
            self._package()
            self._settle_manual()
            if self._pending:
                self._run_on_host()
        except PluginError as error:
            observed = printable(error.observed)
            failed = Condition(name=error.condition, verdict=Verdict.FAIL, expected=error.expected, observed=observed)
            if builds := self._static("build"):
                self._settle(builds, failed)
                failed = outcome(Verdict.NOT_RUN, f"The package did not build; see {builds[0].name}.")
            self._settle_rest(failed)

    def _package(self) -> None:
        began, folder = time.monotonic(), (self._built or self._store).artifacts / self._host.label
        packager = Packager(
            self._project, self._plan, self._host, folder, self._tools, lambda: self._installation.result().prefix
        )
        if self._built:
            built = self._built.read(f"build/{self._host.label}/default")
            if built and built.artifact:
                self._packages = packager.load(built.artifact.sha256)
            else:
                self._settle_rest(outcome(Verdict.NOT_RUN, "The package did not build; see its build cell."))
            return
        self._say("building")
        with_previous = any(cell.stage == "upgrade" or cell.id == "contracts" for cell in self._pending.values())
        self._packages = packages = packager.build(with_previous=with_previous)
        made = f"{packages.current.file.name}, SHA-256 {packages.current.sha256}"
        self._settle(
            self._static("build"),
            Condition(name="builds", verdict=Verdict.PASS, expected="the package builds and packs", observed=made),
            notes=(printable(packages.no_previous),) if packages.no_previous else (),
            seconds=round(time.monotonic() - began, 3),
        )
        if cells := self._static("contracts"):
            conditions, warnings = contract_conditions(packager.findings(packages))
            if packages.no_previous:  # so nothing could be compared with it
                conditions += (outcome(Verdict.BLOCKED, printable(packages.no_previous), "previous-release"),)
            self._settle(cells, *conditions, notes=warnings)

    def _settle_manual(self) -> None:
        for cell in [cell for cell in self._pending.values() if cell.manual]:
            assert self._packages
            record = manual.manual_records(self._options.manual, self._options.out).get(self._host.driver)
            conditions, ran_on = manual.judge(cell, record, self._packages.current.shipped)
            self._settle([cell], *conditions, ran_on=ran_on)

    def _passed(self, cell: str) -> bool:
        record = self._store.read(cell)
        return record is not None and record.verdict is Verdict.PASS

    def _blocker(self, cell: Cell, installation: Installation, packages: Packages) -> str:
        if lacking := [installation.lacks[need] for need in cell.needs if need in installation.lacks]:
            return " ".join(lacking)
        if not isolation().private_ports and (taken := [port for port in self._config.ports if port_taken(port)]):
            return f"The plugin's fixed port {taken[0]} is taken, and this system has no network namespaces. Free it."
        return packages.no_previous if cell.stage == "upgrade" else ""

    def _run_on_host(self) -> None:
        assert self._packages
        installation, packages = self._installation.result(), self._packages
        self._ran_on = RanOn(
            host_version=installation.version,
            host_build=installation.build,
            stand_ins=(installation.stand_in,) if installation.stand_in else (),
            install_method="the target's install command" if self._config.install else self.driver.install_method,
            model="scripted",
            isolation=isolation().name,
            system=self._ran_on.system,
            runtimes=installation.runtimes,
        )
        for cell in list(self._pending.values()):
            if (blocker := self._blocker(cell, installation, packages)) or cell.decided:
                self._settle([cell], outcome(Verdict.BLOCKED, printable(blocker)))
            # A stage cannot see the shards of other hosts. It runs the cell, and the gate holds it back if need be.
            elif not self._built and (held := held_back(self._plan, cell, self._passed)):
                self._settle([cell], held)
        if not self._pending:
            return
        programs = {**required_programs(self._config, self._tools), **installation.programs}
        self._fetch(installation, packages)
        fingerprints = dict.fromkeys(self._pending, "")
        # A live model, a real backend and a host that the user brought can each change without a trace.
        if not self._upstreams and installation.prefix.is_relative_to(cache_root()):
            host = (installation.model_dump(), self._ran_on.model_dump(), self._environ(), self._options.fresh)
            fingerprints = reuse.fingerprints(self._pending, (self._plan.inputs, host), packages, programs)
        for record in reuse.recall(self._pending, fingerprints, self._plan, self._options.reuse):
            self._done(self._store.write(record))
        if not self._pending:
            return
        model = self._upstreams.get(MODEL)
        worker = self._start_worker()
        self._work(
            worker,
            Job(
                plan=self._plan.digest,
                host=self._host,
                cells=tuple(self._pending.values()),
                fingerprints=fingerprints,
                target=self._project.target,
                target_folder=self._project.target_folder,
                installation=installation,
                programs=programs,
                artifact=packages.current,
                previous=packages.previous,
                reversioned=packages.reversioned,
                ran_on=self._ran_on,
                folder=worker.folder,
                out=self._store.folder,
                controls=self._options.controls,
                fresh=self._options.fresh,
                keep=self._options.keep,
                repeat=self._plan.repeat,
                environ=self._environ(),
                relay=self._relay,
                backends=tuple(name for name in self._upstreams if name != MODEL),
                live_model=model.model if model else "",
                live_timeout=model.timeout if model else 0,
            ),
        )

    def _environ(self) -> dict[str, str]:
        wanted = {name for suite in self._host.suites for name in SUITES[suite].variables}
        return {name: value for name, value in user_environment().items() if name in wanted}

    def _fetch(self, installation: Installation, packages: Packages) -> None:
        self._say("fetching dependencies")
        upgrades = any(cell.stage == "upgrade" for cell in self._pending.values())
        for artifact in filter(None, (packages.current, *((packages.previous, packages.reversioned) * upgrades))):
            try:
                self.driver.fetch(self._tools, installation, artifact)
            except CommandError as error:
                raise CommandError(f"Cannot fetch the dependencies of {artifact.file.name}.\n{error}") from None

    def _collect(self) -> bool:
        """Take in the records that the worker has written. True if there was a new one."""
        written = list(
            filter(None, (self._store.read(name) for name in self._pending if self._store.path(name).exists()))
        )
        for record in written:
            reuse.remember(record)
            self._done(record)
        return bool(written)

    def _work(self, worker: Worker, job: Job) -> None:
        self._say("running")
        try:
            with self._running:
                worker.run(job, self._collect)
        finally:
            for line in job.told():
                self._progress.tell(self._host.label, line)
        self._collect()
        why = f"The worker ended before this cell.\n{worker.last_words()}"
        self._settle_rest(outcome(Verdict.ERROR, printable(why)))
