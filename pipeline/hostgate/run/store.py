"""The output folder of a run."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock, Timeout

from hostgate.core.errors import InputError
from hostgate.core.plan import Plan
from hostgate.core.record import Record, Verdict, outcome
from hostgate.system.cache import cache_root
from hostgate.system.files import write_atomic
from hostgate.system.janitor import remove_tree
from hostgate.system.process import check_stop

REPORTS = ("report.json", "junit.xml", "report.md", "report.html")
_FOLDERS = ("records", "evidence", "artifacts")
_PLAN = "plan.json"
_LOW_DISK_BYTES = 20 << 20
_MARKER = ".hostgate"


class Store:
    """An output folder. hostgate touches only its own names in it, and only if it put them there."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self.records, self.evidence, self.artifacts = (self.folder / name for name in _FOLDERS)

    def _ours(self) -> bool:
        # Artifact uploads drop hidden files, so a plan of ours counts as a marker too.
        with suppress(InputError):
            return (self.folder / _MARKER).exists() or bool(self.plan())
        return False

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Take the folder for one run. Its reports go at once, so that no older decision outlives this run."""
        taken = [name for name in (*REPORTS, *_FOLDERS, _PLAN) if (self.folder / name).exists()]
        if taken and not self._ours():
            raise InputError(f"{self.folder} holds a {taken[0]} that hostgate did not write. Pass another --out.")
        try:
            if not self.folder.exists():
                write_atomic(self.folder / ".gitignore", "*\n")
            (self.folder / _MARKER).mkdir(exist_ok=True)
            lock = FileLock(self.folder / _MARKER / "lock", timeout=0).acquire()
        except Timeout:
            raise InputError(f"Another run is writing to {self.folder}. Wait for it, or pass another --out.") from None
        except (PermissionError, FileExistsError, NotADirectoryError) as error:
            raise InputError(f"Cannot write to {self.folder}: {error.strerror}. Pass another --out.") from None
        with lock:
            for name in REPORTS:
                (self.folder / name).unlink(missing_ok=True)
            yield

    def begin(self, plan: Plan) -> None:
        (self.folder / _PLAN).unlink(missing_ok=True)
        for name in _FOLDERS:
            remove_tree(self.folder / name)
        self.save_plan(plan)

    def save_plan(self, plan: Plan) -> None:
        write_atomic(self.folder / _PLAN, plan.model_dump_json(indent=1))

    def plan(self) -> Plan:
        try:
            return Plan.model_validate_json((self.folder / _PLAN).read_bytes())
        except (OSError, ValueError):
            raise InputError(f"{self.folder} holds no readable {_PLAN}. Name the --out folder of a run.") from None

    def path(self, cell: str) -> Path:
        return self.records / f"{quote(cell, safe='@')}.json"

    def write(self, record: Record) -> Record:
        """What fails while a run is being stopped, or on a full disk, says nothing about the plugin."""
        check_stop()
        if record.verdict in (Verdict.FAIL, Verdict.BLOCKED) and self._disk_was_full(record):
            full = outcome(Verdict.ERROR, "The disk is full. Free some space; `hostgate clean` empties the cache.")
            record = record.model_copy(update={"conditions": (*record.conditions, full)})
        write_atomic(self.path(record.cell), record.model_dump_json())
        return record

    def _disk_was_full(self, record: Record) -> bool:
        places = [place for place in (Path(tempfile.gettempdir()), cache_root(), self.folder) if place.exists()]
        low = any(shutil.disk_usage(place).free < _LOW_DISK_BYTES for place in places)
        return low or bool(re.search("ENOSPC|No space left on device", record.reason))

    def read(self, cell: str) -> Record | None:
        return read_record(self.path(cell))

    def all(self) -> list[Record]:
        """Every readable record. The gate treats a corrupt one as missing."""
        return list(filter(None, map(read_record, sorted(self.records.glob("*.json")))))


def read_record(path: Path) -> Record | None:
    try:
        return Record.model_validate_json(path.read_bytes())
    except (OSError, ValueError):
        return None
