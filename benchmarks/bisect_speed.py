"""`hostgate bisect` beside `git bisect run` with a cold release check as its step.

python -m benchmarks.bisect_speed [HOST]
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.history import History, write_history
from benchmarks.running import HOSTGATE

from hostgate.builder.git import git_in
from hostgate.core.target import TARGET_FILE

# The step that a user would write: a NO-GO is bad if a cell failed on a package that built, else it is skipped.
_STEP = """
import json, pathlib, subprocess, sys
out = pathlib.Path(sys.argv[-1])
code = subprocess.run(sys.argv[1:]).returncode
cells = json.loads((out / "report.json").read_bytes())["cells"]
bad = any(cell["verdict"] == "FAIL" and not cell["reason"].startswith("builds:") for cell in cells)
with out.with_name("steps").open("a") as steps:
    print(json.dumps((out / "evidence").exists()), file=steps)
sys.exit(0 if code == 0 else 1 if bad else 125)
"""


@dataclass(frozen=True)
class Side:
    seconds: float
    runs: int  # those that started a host
    culprit: str


@dataclass(frozen=True)
class Comparison:
    baseline: Side
    hostgate: Side

    @property
    def speed_up(self) -> float:
        return self.baseline.seconds / self.hostgate.seconds

    @property
    def extra_runs(self) -> int:
        return self.hostgate.runs - self.baseline.runs


def _timed(argv: list[str | Path], cwd: Path) -> tuple[float, str]:
    began = time.monotonic()
    done = subprocess.run(argv, cwd=cwd, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{argv[:5]} exited {done.returncode}:\n{done.stdout}\n{done.stderr}")
    return time.monotonic() - began, done.stderr + done.stdout


def _baseline(history: History, cell: str, scratch: Path) -> Side:
    target, git = shutil.copy(history.folder / TARGET_FILE, scratch), git_in(history.folder)
    check = [*HOSTGATE, "release-check", "--fresh", "--jobs", "1", "--unreleased", "--only", cell, "--target", target]
    git.bisect("start", history.bad, history.good)
    step: list[str | Path] = [sys.executable, "-c", _STEP, *check, "--out", scratch / "out"]
    seconds, _ = _timed(["git", "bisect", "run", *step], history.folder)
    culprit = git.rev_parse("refs/bisect/bad")
    git.bisect("reset")
    return Side(seconds, sum(map(json.loads, (scratch / "steps").read_text().split())), culprit)


def _hostgate(history: History, cell: str) -> Side:
    seconds, output = _timed(
        [*HOSTGATE, "bisect", "--good", history.good, "--bad", history.bad, "--only", cell], history.folder
    )
    return Side(seconds, int(re.findall(r"^Host runs: (\d+)", output, re.MULTILINE)[0]), output.split()[-1])


def measure(host: str = "hermes", fault: str = "16-body-omitted", case: str = "P1/{}/auto") -> Comparison:
    """Both sides search the same 200 commits, and must both name the planted one."""
    cell = case.format(host)
    with tempfile.TemporaryDirectory() as folder:
        history = write_history(Path(folder, "plugin"), fault)
        # A target of this run's own, so that no record of an earlier benchmark is in the cache.
        with (history.folder / TARGET_FILE).open("a", encoding="utf-8") as target:
            target.write(f'\n[[waive]]\ncells = "none"\nverdict = "NOT RUN"\nreason = "{time.time_ns()}"\n')
        # The host is downloaded, and its start-up caches are filled, before either clock starts.
        warm = ["release-check", "--ref", history.good, "--only", f"control/{host}", "--out", f"{folder}/warm"]
        _timed([*HOSTGATE, *warm], history.folder)
        ours = _hostgate(history, cell)
        git_in(history.folder).checkout("--", TARGET_FILE)
        found = Comparison(_baseline(history, cell, Path(folder)), ours)
    if {found.baseline.culprit, ours.culprit} != {history.culprit}:
        raise RuntimeError(f"The planted commit is {history.culprit}, but: {found}")
    return found


if __name__ == "__main__":
    result = measure(*sys.argv[1:])
    print(f"{result}\n{result.speed_up:.2f} times as fast, with {result.extra_runs:+} host runs")
