"""Runs cells on all their hosts at once."""

import os
from concurrent.futures import ThreadPoolExecutor

import psutil

from hostgate.api.registry import HOSTS
from hostgate.core.plan import Cell, Plan
from hostgate.run.host_run import HostRun
from hostgate.run.options import Options
from hostgate.run.progress import Progress
from hostgate.run.project import Project
from hostgate.run.store import Store
from hostgate.system.process import STOP
from hostgate.system.sandbox import isolation

DOWNLOADS_AT_ONCE = 3
BYTES_PER_JOB = 1 << 30  # the largest host, with room to spare


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores, int(psutil.virtual_memory().available) // BYTES_PER_JOB))


def execute(
    project: Project, plan: Plan, cells: list[Cell], options: Options, progress: Progress, built: Store | None = None
) -> None:
    """Write a record for each cell into `options.out`. With `built`, its artifacts are used and nothing is built."""
    by_host = {host: [cell for cell in cells if cell.host == host.label] for host in plan.hosts}
    slowest_first = sorted(by_host, key=lambda host: -HOSTS[host.driver].turn_seconds * len(by_host[host]))
    runs = [HostRun(project, plan, h, by_host[h], options, progress, built) for h in slowest_first if by_host[h]]
    jobs = options.jobs or default_jobs()
    if any(project.target.hosts[host.driver].ports for host in plan.hosts) and not isolation().private_ports:
        jobs = 1  # the workers would compete for the plugin's fixed ports
    STOP.clear()
    with ThreadPoolExecutor(DOWNLOADS_AT_ONCE) as downloads, ThreadPoolExecutor(jobs) as workers:
        try:
            for run in runs:
                downloads.submit(run.provision)
            for future in [workers.submit(run.run) for run in runs]:
                future.result()
        except BaseException:
            STOP.set()
            raise
