"""Plain lines for the user. Text from plugins and hosts passes through here, so it stays text."""

import sys

from hostgate.core.text import for_terminal


def show(text: str = "") -> None:
    """A result, on stdout."""
    print(for_terminal(text), flush=True)


def say(text: str) -> None:
    """Progress, on stderr."""
    print(for_terminal(text), file=sys.stderr, flush=True)
