"""Runs cells on all their hosts at once."""

import os
from concurrent.futures import ThreadPoolExecutor

import psutil

from hostgate.api.registry import HOSTS
from hostgate.core.plan import Cell, Plan
from hostgate.run.host_run import HostRun
from hostgate.run.options import Options
from hostgate.run.outside import open_outside
from hostgate.run.progress import Progress
from hostgate.run.project import Project
from hostgate.run.store import Store
from hostgate.system.cache import using_cache
from hostgate.system.process import STOP
from hostgate.system.sandbox import isolation

DOWNLOADS_AT_ONCE = 3
BYTES_PER_JOB = 1 << 30  # the largest host and its worker


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def default_jobs() -> int:
    cores = _cores()
    # More than the cores, as hosts also wait, and a short host that starts last would leave a core idle.
    return max(1, min(cores + min(cores, 2), int(psutil.virtual_memory().available) // BYTES_PER_JOB))


def allowed_jobs(project: Project, plan: Plan, options: Options) -> int:
    if any(project.target.hosts[host.driver].ports for host in plan.hosts) and not isolation().private_ports:
        return 1  # the workers would compete for the plugin's fixed ports
    return options.jobs or default_jobs()


def execute(
    project: Project, plan: Plan, cells: list[Cell], options: Options, progress: Progress, built: Store | None = None
) -> None:
    """Write a record for each cell into `options.out`. With `built`, its artifacts are used and nothing is built."""
    by_host = {host: [cell for cell in cells if cell.host == host.label] for host in plan.hosts}
    slowest_first = sorted(by_host, key=lambda host: -HOSTS[host.driver].turn_seconds * len(by_host[host]))
    hosts = [host for host in slowest_first if by_host[host]]
    jobs = allowed_jobs(project, plan, options)
    spare_core = len(hosts) < min(jobs, _cores())
    STOP.clear()
    with (
        using_cache(),
        open_outside(project, [h for h in hosts if any(c.on_host for c in by_host[h])], live=plan.live) as outside,
        ThreadPoolExecutor(DOWNLOADS_AT_ONCE) as downloads,
        ThreadPoolExecutor(jobs) as workers,
    ):
        runs = [HostRun(project, plan, host, by_host[host], options, progress, built, outside) for host in hosts]
        try:
            for run in runs:
                downloads.submit(run.provision)
            first = [workers.submit(run.run, spare_core=spare_core) for run in runs if not run.waits]
            for future in [*first, *[workers.submit(run.run, first) for run in runs if run.waits]]:
                future.result()
        except BaseException:
            STOP.set()
            raise
