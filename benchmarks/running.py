"""Running hostgate from a benchmark, and measuring it."""

import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from hostgate.run.job import JOB_FILE
from hostgate.system.files import read_json

HOSTGATE = (sys.executable, "-P", "-m", "hostgate")


def hostgate(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([*HOSTGATE, *arguments], capture_output=True, text=True, check=False)


def read_report(out: Path) -> Any:
    return read_json(out / "report.json")


def verdicts(out: Path) -> dict[str, str]:
    return {cell["id"]: cell["verdict"] for cell in read_report(out)["cells"]}


@dataclass
class Measured:
    wall: float
    cpu: float  # of the whole machine, less the sampling, so it must be quiet
    own_cpu: float  # of hostgate's own processes
    own_megabytes: float  # of the largest of them
    host_cpu: dict[str, float]  # of all that each worker started


def _busy() -> float:
    times = psutil.cpu_times()
    return times.user + times.system - time.process_time()


def _below(worker: psutil.Process) -> float:
    """The CPU time of a process's descendants, living and ended."""
    living = sum(sum(child.cpu_times()[:4]) for child in worker.children(recursive=True))
    return living + sum(worker.cpu_times()[2:4])


def measure(*arguments: str | Path, env: dict[str, str] | None = None) -> Measured:
    """Run a command that must succeed, and sample hostgate's own processes while it runs."""
    began, busy = time.monotonic(), _busy()
    cpu: dict[psutil.Process, float] = {}
    hosts: dict[str, float] = {}
    memory = 0
    with psutil.Popen([*HOSTGATE, *arguments], env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        while run.poll() is None:
            with suppress(psutil.Error, OSError, ValueError):
                for process in (run, *run.children()):
                    if any(word.split(".")[0] == "hostgate" for word in process.cmdline()[:4]):
                        cpu[process] = sum(process.cpu_times()[:2])
                        memory = max(memory, process.memory_info().rss)
                    if "hostgate.run.worker" in process.cmdline():
                        label = read_json(Path(process.cwd(), JOB_FILE))["host"]["label"]
                        hosts[label] = max(hosts.get(label, 0), _below(process))
            time.sleep(0.2)
    if run.returncode:
        raise SystemExit(f"`hostgate {' '.join(map(str, arguments))}` exited {run.returncode}.")
    return Measured(time.monotonic() - began, _busy() - busy, sum(cpu.values()), memory / 1e6, hosts)
