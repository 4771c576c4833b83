"""A plugin's repository together with its target file, checked against the drivers and suites that are installed."""

from dataclasses import dataclass
from pathlib import Path

from hostgate.api.registry import HOSTS, SUITES
from hostgate.builder.source import Source
from hostgate.core.errors import InputError
from hostgate.core.host import HOLDS_SETTINGS
from hostgate.core.target import TARGET_FILE, HostConfig, Target
from hostgate.core.template import BUILD_PLACEHOLDERS, HOST_PLACEHOLDERS, placeholders
from hostgate.core.text import suggest
from hostgate.run.suites import suites_of


@dataclass(frozen=True)
class Project:
    source: Source
    target: Target
    target_folder: Path
    scratch: Path


def _check_keys(where: str, model: Target | HostConfig) -> None:
    for key in model.model_extra or {}:
        if key not in SUITES.names():
            raise InputError(
                f"unknown key '{where}{key}'. {suggest(key, [*type(model).model_fields, *SUITES.names()])}"
            )


def _check_placeholders(where: str, value: object, known: frozenset[str]) -> None:
    for name in placeholders(value):
        if name not in known:
            raise InputError(f"unknown placeholder {{{name}}} in '{where}'. {suggest(name, known)}")


def _check_host(target: Target, driver: str) -> None:
    config, where = target.hosts[HOSTS.check(driver)], f"hosts.{driver}."
    _check_keys(where, config)
    known = HOST_PLACEHOLDERS.union(*(SUITES[name].placeholders for name in suites_of(target, driver)))
    _check_placeholders(f"{where}build", config.build, BUILD_PLACEHOLDERS)
    for key in ("install", "setup", "env", "config_file", "config", "previous_config", "host_config", "logs"):
        _check_placeholders(where + key, getattr(config, key), known)
    if config.config and not config.config_file and HOLDS_SETTINGS not in HOSTS[driver].traits:
        raise InputError(f"{driver} keeps no plugin settings itself. Set '{where}config_file' to the plugin's file.")
    if config.path and config.version:
        raise InputError(f"'{where}path' and '{where}version' both choose the host. Keep one.")


def check_target(target: Target) -> None:
    try:
        _check_keys("", target)
        for driver in target.hosts:
            _check_host(target, driver)
    except InputError as error:
        raise InputError(f"{TARGET_FILE}: {error}") from None
