"""Each command through each door: the installed command, Invoke, and Nox where it has a session."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.running import HOSTGATE, hostgate

from hostgate.system.janitor import remove_tree

HOST = "deepseek"
_SESSIONS = {
    "release-check": "release_check",
    "build": "build",
    "stage install": f"install({HOST})",
    "report": "report",
}
_ENOUGH_SECONDS = 2


def _seconds(argv: list[str | Path], prepare: Callable[[], object]) -> float:
    """The median of up to five runs. A slow command runs once."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < _ENOUGH_SECONDS:
        prepare()
        began = time.monotonic()
        subprocess.run(argv, check=True, capture_output=True)
        times.append(time.monotonic() - began)
    return statistics.median(times)


def rows(folder: Path, sample: Path) -> Iterator[tuple[str, str]]:
    repo, cell = ("--repo", sample), ("--only", f"P1/{HOST}/auto")
    one_host = (*repo, "--host", HOST, "--out", folder / "out")
    target = (sample / "hostgate.toml").rename(folder / "hostgate.toml")
    commands: dict[str, tuple[str | Path, ...]] = {
        "--help": (),
        "init": repo,
        "plan": repo,
        "contracts": (sample,),
        "sample": (folder / "new",),
        "turn": ("Hello there", *repo, "--host", HOST),
        "release-check": (*one_host, *cell),
        "upgrade-test": one_host,
        "bisect-step": (*repo, *cell),
        "report": ("--out", folder / "out"),
        "build": one_host,
        "stage install": one_host,
        "doctor": (HOST, *repo),
    }

    def prepare(name: str) -> None:
        remove_tree(folder / "new")
        (sample / target.name).unlink(missing_ok=True)
        if name != "init":
            (sample / target.name).write_bytes(target.read_bytes())

    prepare("")
    hostgate("release-check", *one_host, *cell)  # downloads the host
    for name, arguments in commands.items():
        doors = [[*HOSTGATE, *name.split()], [sys.executable, "-m", "invoke", *name.split()]]
        if name in _SESSIONS:
            doors.append([sys.executable, "-m", "nox", "-s", _SESSIONS[name], "--"])
            subprocess.run([*doors[-1], "--help"], capture_output=True, check=True)  # makes its environment
        times = (_seconds([*door, *arguments], partial(prepare, name)) for door in doors)
        yield f"`{name}`: hostgate, invoke{', nox' * (name in _SESSIONS)}", ", ".join(f"{t:.2f} s" for t in times)
