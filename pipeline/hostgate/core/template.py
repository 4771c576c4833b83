"""The `{name}` placeholders of a target file."""

import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

# `${name}` belongs to the shell.
_PLACEHOLDER = re.compile(r"(?<!\$)\{([a-z][a-z0-9_]*)\}")

Values = Mapping[str, Any]
"""What each placeholder stands for. `None` leaves out the key or item that holds it."""

HOST_PLACEHOLDERS = frozenset(
    {"home", "host_home", "host_prefix", "workspace", "plugin_id", "plugin_root", "plugin_data", "artifact", "python"}
)
BUILD_PLACEHOLDERS = frozenset({"host_prefix"})


def placeholders(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield from _PLACEHOLDER.findall(value)
    elif isinstance(value, dict):
        for item in value.values():
            yield from placeholders(item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from placeholders(item)


def render(value: Any, values: Values) -> Any:
    """Fill in a string, table or list. A string that is one placeholder takes its value's type."""
    if isinstance(value, dict):
        return {key: done for key, item in value.items() if (done := render(item, values)) is not None}
    if isinstance(value, list | tuple):
        return [done for item in value if (done := render(item, values)) is not None]
    if not isinstance(value, str):
        return value
    if whole := _PLACEHOLDER.fullmatch(value):
        return values[whole[1]]
    if any(values[name] is None for name in placeholders(value)):
        return None
    return _PLACEHOLDER.sub(lambda match: str(values[match[1]]), value)


def shell_command(command: str, values: Values) -> list[str]:
    """The arguments that run a target file's command, with each value quoted as one word."""
    return ["sh", "-c", _PLACEHOLDER.sub(lambda match: shlex.quote(str(values[match[1]] or "")), command)]
