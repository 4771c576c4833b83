"""What changed on the wire between two runs of a cell."""

import difflib
from collections.abc import Iterator

from hostgate.core.record import Record
from hostgate.recorder.reading import steady

MAX_LINES = 60
MAX_WIDTH = 200


def _labelled(label: str, text: str) -> Iterator[str]:
    return (f"  {label}: {line}" for line in text.splitlines() if line.strip())


def _lines(record: Record) -> Iterator[str]:
    for turn in record.turns:
        if turn.label == "no plugin":  # it is in the record of whichever cell ran first
            continue
        yield f"turn ({turn.label})"
        yield f"  completed: {'yes' if turn.completed else 'no'}"
        for name in sorted(turn.offered):
            yield f"  tool offered: {name}"
            yield from _labelled(f"{name} is described as", turn.added_tools.get(name, ""))
        yield from _labelled("injected", turn.injected)
        for call in turn.calls:
            yield f"  call: {call.tool} {call.arguments}"
            yield from _labelled("result", call.result)


def _comparable(line: str) -> str:
    # A turn's label holds ports and versions, which are not on the wire.
    return steady(line) if line.startswith("turn (") else line


def wire_changes(before: Record, after: Record) -> list[str]:
    """A diff, with the heading of each turn that changed. Empty if the model saw the same."""
    old, new = list(_lines(before)), list(_lines(after))
    matcher = difflib.SequenceMatcher(None, list(map(_comparable, old)), list(map(_comparable, new)), autojunk=False)
    lines: list[str] = []
    heading: list[str] = []
    for kind, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        if kind == "equal":
            heading = [f"  {line}" for line in new[new_from:new_to] if line.startswith("turn (")][-1:]
            continue
        lines += [*heading, *(f"- {line}" for line in old[old_from:old_to])]
        lines += (f"+ {line}" for line in new[new_from:new_to])
    more = [f"  [{len(lines) - MAX_LINES} more lines]"] if len(lines) > MAX_LINES else []
    return [line[:MAX_WIDTH] for line in lines[:MAX_LINES]] + more
