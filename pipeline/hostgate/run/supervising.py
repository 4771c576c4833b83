"""Starts a worker with loopback only, and watches it."""

import os
import subprocess
import sys
from collections.abc import Callable

from hostgate.run.job import Job
from hostgate.system import process
from hostgate.system.cache import cache_root
from hostgate.system.files import tail
from hostgate.system.sandbox import base_environment, isolation

STEPS_PER_CELL = 12  # no cell runs more slow commands and turns than this, so a worker that takes longer is stuck
CLEAN_UP_SECONDS = 30


def supervise(job: Job, collect: Callable[[], bool]) -> str:
    """Run a job to its end, and return the worker's last words. `collect` says whether a cell has finished."""
    (job_file := job.folder / "job.json").write_text(job.model_dump_json(), encoding="utf-8")
    argv = [*isolation().prefix, sys.executable, "-P", "-m", "hostgate.run.worker", str(job_file)]
    env = {
        **base_environment(job.folder / "worker"),
        "HOSTGATE_CACHE": str(cache_root().parent),
        # The worker must find the packages that this process finds, wherever they were installed.
        "PYTHONPATH": os.pathsep.join(sys.path if sys.flags.safe_path else sys.path[1:]),
    }
    patience = STEPS_PER_CELL * job.repeat * (job.config.timeout + job.live_timeout)
    log = job.folder / "worker.log"
    with (
        log.open("wb") as out,
        process.spawn(
            argv, env=env, cwd=job.folder, stdout=out, stderr=subprocess.STDOUT, grace=CLEAN_UP_SECONDS
        ) as worker,
    ):
        while worker.poll() is None and process.wait_until(
            lambda: collect() or worker.poll() is not None, patience, 0.1
        ):
            pass
    collect()
    return tail(log, 2000)
