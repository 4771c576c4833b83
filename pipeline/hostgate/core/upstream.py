"""A real service outside the sandbox. Its address and key stay in the main process."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

from hostgate.core.errors import InputError

MODEL = "model"
"""The live model's name among a host's upstreams. The others are named after their suites."""


def route(label: str, name: str) -> str:
    """What a host's worker calls one of its upstreams."""
    return f"{label}.{name}"


@dataclass(frozen=True)
class Upstream:
    url: str = field(repr=False)
    key: str = field(repr=False)
    variable: str  # where the address came from, for messages
    timeout: float = 120
    model: str = ""  # set for a model, whose use counts against the budget

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url)
            sound = parts.scheme in ("http", "https") and parts.hostname and not (parts.query or parts.username)
        except ValueError:
            sound = False
        if not sound:
            raise InputError(f"{self.variable} must be an http or https URL with no login or query in it.")
