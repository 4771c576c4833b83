"""Ends a run's processes and removes its scratch folder, however the run ends.

A small process waits for its stdin to close, which also happens when the run is killed with SIGKILL.
"""

import ctypes
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from hostgate.system.process import RUN_TAG

_PR_SET_CHILD_SUBREAPER = 36

HELPERS: set[int] = set()
"""The ids of drivers' own processes that run no plugin code and outlive a host. Their children still count."""


def adopt_orphans() -> None:
    """Make descendants that detach stay descendants. Only Linux can; elsewhere they are found by their tag."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def descendants() -> list[psutil.Process]:
    alive = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if process.pid not in HELPERS and process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process)
    return alive


def command_lines(processes: Iterable[psutil.Process]) -> tuple[tuple[str, ...], ...]:
    lines = []
    for process in processes:
        with suppress(psutil.Error):
            lines.append(tuple(process.cmdline()))
    return tuple(filter(None, lines))


def kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
    psutil.wait_procs(processes, timeout=1)


def _tagged(tag: str) -> list[psutil.Process]:
    found = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get(RUN_TAG) == tag:
                found |= {process, *process.children(recursive=True)}
    return list(found)


def end_tagged(tag: str) -> None:
    for _ in range(10):  # a process can fork between the search and the kill
        if not (processes := _tagged(tag)):
            return
        kill(processes)


def remove_tree(folder: Path) -> None:
    """Remove a folder of ours, even if a build or a plugin made parts of it read-only."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        subprocess.run(["chmod", "-R", "u+rwX", folder], check=False, stderr=subprocess.DEVNULL)
        shutil.rmtree(folder)


@contextmanager
def scratch_folder(*, keep: bool = False, outside: Iterable[Path] = ()) -> Iterator[Path]:
    """A temporary folder. Processes started while it exists end with it.

    Hosts read instruction files and `node_modules` from parent folders, so it lies outside HOME and `outside`.
    """
    base = Path(tempfile.gettempdir()).resolve()
    if any(base.is_relative_to(folder.resolve()) for folder in (Path.home(), *outside)):
        base = Path("/var/tmp" if base == Path("/tmp").resolve() else "/tmp").resolve()
    folder = Path(tempfile.mkdtemp(prefix="hostgate-", dir=base))
    outer = os.environ.pop(RUN_TAG, None)
    argv = [sys.executable, "-P", "-m", __name__, str(folder), "keep" if keep else "remove"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, start_new_session=True):
        os.environ[RUN_TAG] = str(folder)
        try:
            yield folder
        finally:
            del os.environ[RUN_TAG]
            if outer:
                os.environ[RUN_TAG] = outer


if __name__ == "__main__":
    sys.stdin.buffer.read()
    end_tagged(sys.argv[1])
    if sys.argv[2] == "remove":
        remove_tree(Path(sys.argv[1]))
