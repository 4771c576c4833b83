"""The real services that a run may use: a live model for each host, and a suite's backend."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from hostgate.api.registry import SUITES
from hostgate.core.errors import InputError
from hostgate.core.plan import PlannedHost
from hostgate.core.upstream import MODEL, Upstream, route
from hostgate.run.project import Project
from hostgate.run.suites import suite_configs
from hostgate.system.sandbox import user_environment


def _live_model(driver: str, environ: Mapping[str, str]) -> Upstream:
    def setting(name: str) -> tuple[str, str]:
        own = f"HOSTGATE_LIVE_{name}_{re.sub(r'[^A-Z0-9]', '_', driver.upper())}"
        variable = own if environ.get(own) else f"HOSTGATE_LIVE_{name}"
        return variable, environ.get(variable, "").strip()

    (url_variable, url), (_, model), (timeout_variable, timeout) = map(setting, ("URL", "MODEL", "TIMEOUT"))
    if not (url and model):
        raise InputError(f"--live needs HOSTGATE_LIVE_URL and HOSTGATE_LIVE_MODEL for {driver}. Set both.")
    try:
        seconds = float(timeout or Upstream.timeout)
    except ValueError:
        seconds = 0
    if not 0 < seconds < math.inf:
        raise InputError(f"{timeout_variable} must be a number of seconds; found '{timeout}'.")
    return Upstream(url, setting("KEY")[1], url_variable, seconds, model)


def upstreams_of(project: Project, host: PlannedHost, *, live: bool) -> dict[str, Upstream]:
    """By suite, and the live model under MODEL."""
    environ = user_environment()
    backends = {n: SUITES[n].backend(c, environ) for n, c in suite_configs(project.target, host.driver).items()}
    found = {name: upstream for name, upstream in backends.items() if upstream}
    return found | ({MODEL: _live_model(host.driver, environ)} if live else {})


@dataclass(frozen=True)
class Outside:
    socket: Path | None
    upstreams: dict[str, dict[str, Upstream]]  # by host label


@contextmanager
def open_outside(project: Project, hosts: list[PlannedHost], *, live: bool) -> Iterator[Outside]:
    upstreams = {host.label: upstreams_of(project, host, live=live) for host in hosts}
    routes = {route(label, name): upstream for label, own in upstreams.items() for name, upstream in own.items()}
    if not routes:
        yield Outside(None, upstreams)
        return
    from hostgate.recorder.relay import Budget, relay  # aiohttp is slow to import, and most runs relay nothing
    from hostgate.recorder.serving import Servers

    limits, socket = project.target.live, project.scratch / "relay"
    with Servers() as servers:
        servers.serve_socket(relay(routes, Budget(limits.max_requests, limits.max_tokens)), socket)
        yield Outside(socket, upstreams)
