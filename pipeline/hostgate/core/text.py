"""Making text from plugins, hosts and users fit to store and show."""

import difflib
import re
from collections.abc import Iterable

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# What XML forbids, what a terminal obeys, and what reorders the text around it.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Drop colour codes and spell out other control characters."""
    text = _COLOUR.sub("", text).replace("\r\n", "\n")
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def excerpt(text: str, limit: int = 600) -> str:
    """The start and the end of a long text."""
    text = text.strip()
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n[... {len(text) - limit} characters left out ...]\n{text[-limit // 2 :]}"


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest valid word, or all of them."""
    options = sorted(set(choices))
    if near := difflib.get_close_matches(word, options, n=1):
        return f"Did you mean '{near[0]}'?"
    return f"Choose from: {excerpt(', '.join(options), 800)}." if options else "There are none."


def for_terminal(text: str) -> str:
    """Printable text in which GitHub Actions finds no workflow command, wherever a line may be wrapped."""
    return re.sub(r"(?<!\w)::(?=\w)", ": :", printable(text)).replace("##[", "## [")
