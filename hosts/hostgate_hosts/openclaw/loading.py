"""Whether a plugin has loaded, by the gateway's own log."""

import re
from pathlib import Path

from hostgate.core.host import Inspection
from hostgate.system.files import lines

_REST = r'(?:[^"\\]|\\.){0,400}'  # of a JSON string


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
