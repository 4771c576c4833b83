"""Whether Raven loaded a plugin. It traces each factory that it calls, which it does only after activating them all."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from hostgate.api.format import folder_reader
from hostgate.core.host import Inspection, Placement
from hostgate.core.model import Json
from hostgate.system.files import grep, lines
from hostgate_hosts.formats.manifests import table
from hostgate_hosts.formats.raven import KINDS, contributions, plugin_table

_REFUSAL = re.compile(r"plugin activation failed|failed to load manifest|plugin manifest .* failed|factory raised")


def manifest(root: Path) -> Json:
    """`[plugin]`, or nothing if Raven could not read it either."""
    try:
        return plugin_table(folder_reader(root)) or {}
    except ValueError:
        return {}


def _factory_spans(trace: Path) -> Iterator[Json]:
    for line in lines(trace) if trace.is_file() else ():
        if '"plugin.load"' in line:
            try:
                span = json.loads(line)
            except ValueError:  # a piece of a long line, or the last one of a process that was ended
                continue
            if span.get("name") == "plugin.load":
                yield span


def inspect(plugin: Placement, trace: Path, log: Path) -> Inspection:
    declared = manifest(plugin.root)
    own = {(kind[:-1], entry.get("name")) for kind in KINDS for entry in contributions(declared, kind)}
    built: list[str] = []
    broken: list[str] = []
    for span in _factory_spans(trace):
        kind, name = (table(span, "attributes").get(f"plugin.{key}") for key in ("contribution", "name"))
        if (kind, name) in own:
            (broken if table(span, "status").get("code") == "ERROR" else built).append(f"{kind} '{name}'")
    if built and not broken:
        return Inspection(loaded=True, detail=f"Raven traced plugin.load for {', '.join(built)}")
    traced = f"the factory of {broken[0]} raised" if broken else "Raven called none of the plugin's factories"
    return Inspection(loaded=False, detail=next(grep(log, _REFUSAL), traced))
