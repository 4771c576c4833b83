"""Plain lines for the user. Text from plugins and hosts passes through here, so it stays text."""

import sys

from hostgate.core.text import for_terminal
from hostgate.run.progress import Progress


def show(text: str = "") -> None:
    """A result, on stdout."""
    print(for_terminal(text), flush=True)


def say(text: str) -> None:
    """Progress, on stderr."""
    print(for_terminal(text), file=sys.stderr, flush=True)


class Telling(Progress):
    def tell(self, host: str, line: str) -> None:
        say(f"{host}: {line}")


class Steps(Telling):
    """Says what a host is doing, for commands that show no matrix."""

    def status(self, host: str, doing: str) -> None:
        if doing:
            say(f"{host}: {doing}")
