"""Which files `npm pack` would take, worked out without running npm or the package's scripts."""

import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase

_MAX_ALTERNATIVES = 256


def _alternatives(pattern: str) -> list[str]:
    """Each spelling of a pattern with {a,b} or @(a|b) in it."""
    todo, done = [pattern], list[str]()
    while todo and len(todo) + len(done) < _MAX_ALTERNATIVES:
        current = todo.pop()
        if group := re.search(r"\{([^{}]*)\}|[@+]\(([^()]*)\)", current):
            choices = re.split("[,|]", group[1] or group[2] or "")
            todo += [current[: group.start()] + choice + current[group.end() :] for choice in choices]
        else:
            done.append(current)
    return done


def _matches(pattern: list[str], path: list[str]) -> bool:
    """Whether a pattern fits a path or a folder above it."""
    reached = {0}
    for part in pattern:
        if part == "**":
            reached = set(range(min(reached), len(path) + 1))
        elif not (reached := {at + 1 for at in reached if at < len(path) and fnmatchcase(path[at], part)}):
            return False
    return True


def packed_by(lines: Iterable[str], *, listing: bool) -> Callable[[str], bool]:
    """`lines` are those of `files` if `listing`, and else of an ignore file. The last that fits decides."""
    rules = []
    for line in (line.strip().lower() for line in lines):
        for pattern in _alternatives(line.removeprefix("!")) if line and not line.startswith("#") else ():
            anywhere = "/" not in pattern.rstrip("/") and (not listing or "*" in pattern or line.startswith("!"))
            parts = [part for part in pattern.split("/") if part not in ("", ".")]
            rules.append((["**", *parts] if anywhere else parts, listing != line.startswith("!")))

    def packed(path: str) -> bool:
        parts = path.lower().split("/")
        if parts[-1] == ".npmrc":
            return False
        return next((taken for pattern, taken in reversed(rules) if _matches(pattern, parts)), not listing)

    return packed
