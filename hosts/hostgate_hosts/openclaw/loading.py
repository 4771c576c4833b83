"""Where the gateway finds a plugin, and whether it has loaded by the gateway's own log."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hostgate.api.format import folder_reader
from hostgate.core.host import Inspection
from hostgate.system.files import lines
from hostgate_hosts.formats.openclaw import OpenClawFormat

_REST = r'(?:[^"\\]|\\.){0,400}'  # of a JSON string


def folder(plugin: str, state: Path, linked: Iterable[Path]) -> Path:
    """`linked` are the folders in `plugins.load.paths`, which come before the installed copies."""
    for candidate in (*linked, *sorted(state.glob("extensions/[!.]*"))):
        with suppress(ValueError):  # another plugin's broken manifest
            if (found := OpenClawFormat().identify(folder_reader(candidate))) and found.id == plugin:
                return candidate
    return state / "extensions" / plugin


def inspection(log: Path, plugin: str) -> Inspection:
    """The gateway lists the plugins that it started with. It loads others when a turn needs them."""
    name = re.escape(plugin)
    event = re.compile(
        rf'"(?:(?P<started>http server listening \((?P<listed>\d+ plugins?:(?:[^"]*,)? {name}[,;)])?{_REST})'
        rf"|\[plugins\] (?:(?P<loading>loading {name} from )"
        rf"|{name} (?:failed to load from|failed during register|missing register|invalid config)){_REST})"
    )
    found = Inspection(loaded=False, detail="the gateway never tried to load it")
    for match in filter(None, map(event.search, lines(log) if log.exists() else ())):
        if not match["started"]:
            found = Inspection(loaded=bool(match["loading"]), detail=match[0][1:])
        elif match["listed"] or found.loaded:  # a failure says more than the list does
            found = Inspection(loaded=bool(match["listed"]), detail=match[0][1:])
    return found
