"""The pytest plugin of a worker. It runs exactly the job's cells, in their order, and writes a record for each."""

import time
import traceback
from collections import defaultdict
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from hostgate.api.registry import SUITES
from hostgate.core.errors import BlockedError, HostgateError, NotRunError, PluginError
from hostgate.core.plan import Cell
from hostgate.core.record import Condition, Record, Verdict, outcome
from hostgate.run.store import Store
from hostgate.run.worker.checks import Checks
from hostgate.run.worker.evidence import Evidence
from hostgate.run.worker.lab import Lab

_CELL = pytest.StashKey[Cell]()
_STOPPED = "stopped"


def locate(cell: Cell, target_folder: Path) -> tuple[Path, str]:
    """The file and the function of a cell's test."""
    file, _, function = cell.test.partition("::")
    folder = SUITES[cell.suite].folder if cell.suite else None
    return ((folder or target_folder) / file).resolve(), function


def _condition(error: BaseException) -> Condition:
    """What an exception that ended a case says."""
    match error:
        case PluginError():
            return Condition(
                name=error.condition, verdict=Verdict.FAIL, expected=error.expected, observed=error.observed
            )
        case BlockedError():
            return outcome(Verdict.BLOCKED, str(error))
        case NotRunError():
            return outcome(Verdict.NOT_RUN, str(error), _STOPPED)
        case HostgateError():
            return outcome(Verdict.ERROR, str(error))
        case pytest.skip.Exception() | pytest.xfail.Exception():
            return outcome(Verdict.NOT_RUN, f"The test was skipped: {error}", _STOPPED)
        case AssertionError() | pytest.fail.Exception():
            return Condition(name="assert", verdict=Verdict.FAIL, expected="the test's assertions", observed=str(error))
    return outcome(Verdict.ERROR, "".join(traceback.format_exception(error, limit=-5)))


class CellRunner:
    def __init__(self, lab: Lab) -> None:
        self._lab, self._job = lab, lab.job
        self._store = Store(lab.job.out)
        self._evidence = Evidence(self._store, f"{lab.job.host.label}/{lab.job.folder.name}", lab.backstage.secrets)
        self._cells: dict[tuple[Path, str], list[Cell]] = defaultdict(list)
        for cell in lab.job.cells:
            self._cells[locate(cell, lab.job.target_folder)].append(cell)
        self._checks = Checks()
        self._began = time.monotonic()
        self._broken: dict[Path, str] = {}
        self._written: set[str] = set()

    @property
    def files(self) -> list[Path]:
        return list(dict.fromkeys(file for file, _ in self._cells))

    @pytest.fixture(name="lab")
    def _lab_fixture(self) -> Lab:
        return self._lab

    @pytest.fixture(name="check")
    def _check_fixture(self) -> Checks:
        return self._checks

    @pytest.fixture(name="config")
    def _config_fixture(self, cell: Cell) -> Any:
        """The suite's table in the target file, with this host's overrides."""
        return self._lab.configs[cell.suite]

    @pytest.fixture(name="cell", autouse=True)
    def _cell_fixture(self, request: pytest.FixtureRequest) -> Cell:
        self._lab.control()
        cell: Cell = request.param
        return cell

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        cells = self._cells.get((metafunc.definition.path.resolve(), metafunc.definition.nodeid.partition("::")[2]), [])
        metafunc.parametrize("cell", cells, indirect=True, ids=[cell.name for cell in cells])

    def pytest_exception_interact(self, node: pytest.Item | pytest.Collector, report: pytest.CollectReport) -> None:
        if isinstance(node, pytest.Collector):
            self._broken[node.path.resolve()] = report.longreprtext

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        declared = {file: cells[0].params.get("declared") for (file, _), cells in self._cells.items()}
        by_cell = defaultdict(list)
        for item in items:
            assert isinstance(item, pytest.Function)
            file, function = item.path.resolve(), item.nodeid.partition("::")[2].partition("[")[0]
            if isinstance(cell := item.callspec.params["cell"], Cell):
                item.stash[_CELL] = cell
                by_cell[cell.name].append(item)
            elif (names := declared[file]) and function not in names:
                self._broken[file] = f"{function} is not in the plan. Define it with `def` in {file.name} itself."
        items[:] = [i for cell in self._job.cells for i in by_cell[cell.name] if i.path.resolve() not in self._broken]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> Generator[None, object, object]:
        result = yield
        cell = item.stash[_CELL]
        if nextitem is None or nextitem.stash[_CELL] is not cell:  # a parametrized test is one cell
            self._finish(cell)
        return result

    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        if call.excinfo:
            self._checks.conditions.append(_condition(call.excinfo.value))
        elif call.when == "call" and item.stash[_CELL].plain:
            self._checks.that("assert", True, "the test's assertions", f"{item.name} passed")

    def _finish(self, cell: Cell) -> None:
        checks, clean = self._checks, self._evidence.clean
        if self._job.fresh or any(c.verdict in (Verdict.FAIL, Verdict.ERROR) for c in checks.conditions):
            self._lab.discard()
            self._lab.rig.stop()
        # A case that was stopped halfway must not pass on the half that ran.
        stopped = any(condition.name == _STOPPED for condition in checks.conditions)
        turns = self._lab.end_cell()
        self._write(
            cell,
            live=any(turn.question.live for turn in turns),
            conditions=tuple(
                c.model_copy(update={"expected": clean(c.expected), "observed": clean(c.observed, 4000)})
                for c in checks.conditions
                if not (stopped and c.verdict is Verdict.PASS)
            ),
            notes=tuple(map(clean, checks.notes)),
            demands=tuple(checks.demands),
            turns=tuple(map(self._evidence.of, turns)),
            seconds=round(time.monotonic() - self._began, 3),
        )
        self._checks, self._began = Checks(), time.monotonic()

    def _write(self, cell: Cell, *, live: bool = False, **found: Any) -> None:
        job = self._job
        stand_in = SUITES[cell.suite].stand_in if cell.suite and cell.suite not in job.backends else ""
        stand_ins = tuple(filter(None, (*job.ran_on.stand_ins, stand_in)))
        self._written.add(cell.name)
        self._store.write(
            Record(
                cell=cell.name,
                plan=job.plan,
                fingerprint=job.fingerprints[cell.name],
                ran_on=job.ran_on.model_copy(update={"stand_ins": stand_ins, "model": "live" if live else "scripted"}),
                artifact=job.artifact.shipped,
                **found,
            )
        )

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        if exitstatus == pytest.ExitCode.INTERRUPTED:
            return
        for (file, function), cells in self._cells.items():
            why = self._broken.get(file, f"pytest found no test {function} in {file.name}.")
            for cell in cells:
                if cell.name not in self._written:
                    self._write(cell, conditions=(outcome(Verdict.ERROR, self._evidence.clean(why)),))
