"""The suites that run on a host, and their tables in the target file."""

from typing import Any

from hostgate.api.registry import SUITES
from hostgate.core.target import Target


def suites_of(target: Target, driver: str) -> tuple[str, ...]:
    """The suites that run on a host: the listed ones first, as the first that has a probe supplies it."""
    listed = target.hosts[driver].suites
    listed = target.plugin.suites if listed is None else listed
    always = sorted(name for name in SUITES.names() if SUITES[name].always)
    return tuple(dict.fromkeys([*(SUITES.check(name) for name in listed if name != "contracts"), *always]))


def suite_configs(target: Target, driver: str) -> dict[str, Any]:
    return {name: target.suite_config(name, driver, SUITES[name].config) for name in suites_of(target, driver)}
