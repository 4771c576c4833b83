"""A worker: one pytest process for one host, with loopback only.

It starts in its own folder, and finds its job there once its stdin has closed.
"""

import gc
import signal
import sys
from pathlib import Path

import pytest

from hostgate.core.errors import HostgateError
from hostgate.run.job import JOB_FILE, Job
from hostgate.run.worker.lab import open_lab
from hostgate.run.worker.plugin import CellRunner, locate
from hostgate.system.janitor import adopt_orphans


def work(job: Job) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    adopt_orphans()
    # An empty configuration of our own, so that no `addopts` or conftest.py of the user's can shrink the run.
    (ini := job.folder / "pytest.ini").write_text("[pytest]\n", encoding="utf-8")
    arguments = [
        "-c",
        str(ini),
        "--rootdir",
        "/",
        "--noconftest",
        "--disable-plugin-autoload",
        "-p",
        "no:cacheprovider",
    ]
    arguments += ["--import-mode=importlib", "--continue-on-collection-errors", "--tb=short", "-qs"]
    arguments += ["--basetemp", str(job.folder / "pytest")]
    if not any(cell.plain for cell in job.cells):  # the suites' cases state conditions, not assertions
        arguments += ["--assert=plain"]
    sys.path += [str(locate(cell, job.target_folder)[0].parent) for cell in job.cells if cell.plain]  # for its helpers
    with open_lab(job) as lab:
        runner = CellRunner(lab)
        return pytest.main([*arguments, *map(str, runner.files)], plugins=[runner])


if __name__ == "__main__":
    gc.freeze()  # no collection need walk the libraries, least of all the one at the end
    sys.stdin.read()
    try:
        sys.exit(work(Job.model_validate_json(Path(JOB_FILE).read_bytes())))
    except HostgateError as error:  # from a suite's stage
        sys.exit(str(error))
