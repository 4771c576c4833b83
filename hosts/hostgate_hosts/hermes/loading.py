"""Whether Hermes loaded a plugin. It has two loaders, and each says so in its own way."""

import re
from pathlib import Path

from hostgate.core.host import Inspection, Placement
from hostgate.system.files import grep


def is_provider(folder: Path) -> bool:
    """Hermes's own test for a memory provider."""
    entry = folder / "__init__.py"
    head = entry.read_text(encoding="utf-8", errors="replace")[:8192] if entry.is_file() else ""
    return "MemoryProvider" in head or "register_memory_provider" in head


def _provider(name: str, log: Path) -> Inspection:
    said = list(grep(log, re.compile(rf"Memory provider ('{name}' (activated|loaded but)|plugin init failed)")))
    if activated := next((line for line in said if line.endswith("' activated")), ""):
        return Inspection(loaded=True, detail=activated)
    silent = "Hermes did not activate the provider, and gives no reason; it is silent when `is_available` is false"
    return Inspection(loaded=False, detail=said[0] if said else silent)


def _general(name: str, log: Path) -> Inspection:
    """The line that reports success names no plugin, so it belongs to the last one that Hermes began to load."""
    begins = re.compile(rf"Loading plugin '{name}' \(source=user")
    refused = re.compile(rf"(Failed to load plugin|Skipping( disabled plugin)?) '{name}'|Plugin '{name}' has no reg")
    ours, found = False, Inspection(loaded=False, detail="Hermes did not log that it found the plugin")
    for line in grep(log, re.compile(r"^\[plugins\] ")):
        if refused.search(line):
            ours, found = False, Inspection(loaded=False, detail=line)
        elif "Loading plugin '" in line:
            ours = bool(begins.search(line))
        elif ours and re.search(r"DEBUG +registered: \d+ tool", line):
            ours, found = False, Inspection(loaded=True, detail=line)
    return found


def inspect(plugin: Placement, log: Path) -> Inspection:
    return (_provider if is_provider(plugin.root) else _general)(re.escape(plugin.id), log)
