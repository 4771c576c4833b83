"""Every child process starts here: in a session of its own, with a deadline, and with its output in files."""

import os
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

from hostgate.core.errors import CommandError
from hostgate.core.text import excerpt

Argv = Sequence[str | Path]

MAX_OUTPUT_BYTES = 256 << 20  # past this a process is ended
KEPT_OUTPUT_BYTES = 4 << 20  # of each stream's end, in memory
RUN_TAG = "HOSTGATE_RUN"

STOP = threading.Event()
"""Set on Ctrl-C, which Python delivers to the main thread alone. Other threads meet it when they next wait."""


def check_stop() -> None:
    if STOP.is_set():
        raise KeyboardInterrupt


@dataclass(frozen=True)
class Result:
    argv: tuple[str, ...]
    code: int
    stdout: str
    stderr: str
    cut_short: str = ""  # why hostgate ended the process

    @property
    def ok(self) -> bool:
        return self.code == 0 and not self.cut_short

    @property
    def output(self) -> str:
        return "\n".join(filter(None, (self.stdout.strip(), self.stderr.strip(), self.cut_short)))

    def __str__(self) -> str:
        return f"`{shlex.join(self.argv)}` exited {self.code}:\n{excerpt(self.output, 4000)}"

    def check(self) -> Self:
        if not self.ok:
            raise CommandError(str(self))
        return self


def size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def read_from(file: IO[bytes], offset: int = 0) -> str:
    """What a file holds after `offset`, or the end of that. The position, which a child may share, stays put."""
    start = max(offset, size(file) - KEPT_OUTPUT_BYTES)
    return os.pread(file.fileno(), max(0, size(file) - start), start).decode(errors="replace")


def _signal_group(child: subprocess.Popen[bytes], number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, number)


@contextmanager
def spawn(
    argv: Argv,
    *,
    env: Mapping[str, str],
    cwd: Path,
    stdin: IO[bytes] | int = subprocess.DEVNULL,
    stdout: IO[bytes] | int,
    stderr: IO[bytes] | int,
    grace: float = 10,
) -> Iterator[subprocess.Popen[bytes]]:
    """Start a process. If it still runs at the end it gets SIGTERM, and after `grace` its group gets SIGKILL.

    What a process leaves behind after ending by itself is not touched, since that is evidence. The janitor ends it.
    """
    check_stop()
    tag = {RUN_TAG: os.environ[RUN_TAG]} if RUN_TAG in os.environ else {}
    try:
        child = subprocess.Popen(
            argv, env={**tag, **env}, cwd=cwd, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True
        )
    except OSError as error:
        raise CommandError(f"Cannot start {argv[0]}: {error.strerror}.") from None
    with child:
        try:
            yield child
        finally:
            if child.poll() is None:
                child.terminate()
                try:
                    child.wait(grace)
                except subprocess.TimeoutExpired:
                    _signal_group(child, signal.SIGKILL)


def ends(child: subprocess.Popen[bytes], seconds: float) -> bool:
    """Wait that long at most. `Popen.wait` would notice the end up to 50 ms late."""
    return wait_until(lambda: child.poll() is not None, seconds, 0.005)


def run(
    argv: Argv, *, env: Mapping[str, str], cwd: Path, timeout: float, stdin: str = "", log: Path | None = None
) -> Result:
    """Run a command to its end. Its stderr is also appended to `log`."""
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as out,
        log.open("a+b") if log else tempfile.TemporaryFile() as err,
    ):
        err_start = size(err)
        given.write(stdin.encode())
        given.seek(0)
        deadline = time.monotonic() + timeout
        cut_short = ""
        with spawn(argv, env=env, cwd=cwd, stdin=given, stdout=out, stderr=err, grace=1) as child:
            while child.poll() is None and not cut_short:
                ends(child, 0.1)
                check_stop()
                if size(out) + size(err) - err_start > MAX_OUTPUT_BYTES:
                    cut_short = f"Ended after printing more than {MAX_OUTPUT_BYTES >> 20} MiB."
                elif child.returncode is None and time.monotonic() > deadline:
                    cut_short = f"Ended after {timeout:g} s without finishing."
            if cut_short:
                _signal_group(child, signal.SIGKILL)
        return Result(tuple(map(str, argv)), child.returncode, read_from(out), read_from(err, err_start), cut_short)


def wait_until(condition: Callable[[], object], timeout: float, interval: float = 0.05) -> bool:
    """Poll until `condition` holds. False if it still does not at the deadline."""
    deadline = time.monotonic() + timeout
    while not condition():
        check_stop()
        if time.monotonic() > deadline:
            return False
        time.sleep(interval)
    return True
