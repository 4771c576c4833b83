"""Provisions a host, and notes which cache entries are its own, for `doctor` and `repair`."""

from hostgate.api.registry import HOSTS
from hostgate.core.host import Installation, Wanted
from hostgate.system.toolbox import Toolbox


def provision(driver: str, wanted: Wanted, tools: Toolbox) -> Installation:
    installation = HOSTS[driver].provision(tools, wanted)
    version = installation.version if wanted.version == "latest" else wanted.version
    for entry in tools.entries:
        if not entry.owner():
            entry.set_owner({"host": driver, "version": version, "reported": installation.version})
    return installation
