"""Starts a worker with loopback only, and watches it."""

import os
import secrets
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from hostgate.run.job import JOB_FILE, Job
from hostgate.system import process
from hostgate.system.cache import cache_root
from hostgate.system.files import tail
from hostgate.system.sandbox import base_environment, isolation

STEPS_PER_CELL = 12  # no cell runs more slow commands and turns than this, so a worker that takes longer is stuck
CLEAN_UP_SECONDS = 30
_LOG = "worker.log"


@dataclass(frozen=True)
class Worker:
    folder: Path
    child: subprocess.Popen[bytes]

    def run(self, job: Job, collect: Callable[[], bool]) -> None:
        """Hand over the job, and wait until the worker ends or is stuck. `collect` says whether a cell has finished."""
        assert self.child.stdin
        (self.folder / JOB_FILE).write_text(job.model_dump_json(), encoding="utf-8")
        self.child.stdin.close()
        patience = STEPS_PER_CELL * job.repeat * (job.config.timeout + job.live_timeout)

        def moved_on() -> bool:
            return collect() or process.ends(self.child, 0.1)

        while self.child.poll() is None and process.wait_until(moved_on, patience, 0):
            pass

    def last_words(self) -> str:
        return tail(self.folder / _LOG, 2000)


@contextmanager
def start_worker(scratch: Path) -> Iterator[Worker]:
    """A worker that imports its libraries and then waits for a job."""
    # Hosts tell the model their folder. A name of this form reads the same in every worker's baseline.
    (folder := scratch / f"w0{secrets.token_hex(4)}").mkdir()
    argv = [*isolation().prefix, sys.executable, "-P", "-m", "hostgate.run.worker"]
    env = {
        **base_environment(folder / "worker"),
        "HOSTGATE_CACHE": str(cache_root().parent),
        # The worker must find the packages that this process finds, wherever they were installed.
        "PYTHONPATH": os.pathsep.join(sys.path if sys.flags.safe_path else sys.path[1:]),
    }
    with (
        (folder / _LOG).open("wb") as log,
        process.spawn(
            argv, env=env, cwd=folder, stdin=subprocess.PIPE, stdout=log, stderr=log, grace=CLEAN_UP_SECONDS
        ) as child,
    ):
        yield Worker(folder, child)
