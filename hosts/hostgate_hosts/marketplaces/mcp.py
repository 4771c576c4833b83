"""A plugin's MCP servers: where they are declared, how a host launches them, and what it calls their tools."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hostgate.api.format import folder_reader
from hostgate.core.host import McpServer
from hostgate.core.model import Json
from hostgate.core.turn import Tool
from hostgate_hosts.formats.manifests import load
from hostgate_hosts.formats.marketplace import MarketplaceFormat

_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
_TOOL_NAME = re.compile(r"mcp__.+?__(.+)")


def own_name(wire_name: str) -> str:
    """`mcp__SERVER__TOOL` as the plugin calls it."""
    return match[1] if (match := _TOOL_NAME.fullmatch(wire_name)) else wire_name


def unprefixed(tool: Tool) -> Tool:
    return replace(tool, name=own_name(tool.name), wire_name=tool.name)


def _tables(root: Path, source: object) -> Iterator[Json]:
    if isinstance(source, list):
        for item in source:
            yield from _tables(root, item)
    elif isinstance(source, str):
        with suppress(ValueError):  # the host skips a broken file too, and the contracts name it
            yield from _tables(root, load(folder_reader(root), source))
    elif isinstance(source, dict):
        servers = source.get("mcpServers", source)
        if isinstance(servers, dict):
            yield {name: server for name, server in servers.items() if isinstance(server, dict)}


def declared(layout: MarketplaceFormat, root: Path, files: Sequence[str], more: str = "") -> dict[str, Json]:
    """The servers in the first of `files` that exists, in the files that match `more`, and in the manifest."""
    default = next((name for name in files if (root / name).is_file()), None)
    manifest = layout.manifest(folder_reader(root)) or {}
    others = sorted(str(file.relative_to(root)) for file in root.glob(more)) if more else []
    tables = _tables(root, [default, *others, manifest.get("mcpServers")])
    return {name: server for table in tables for name, server in table.items() if not server.get("disabled")}


def launched(
    server: McpServer, declaration: Json, env: Mapping[str, str], cwd: Path, aliases: Mapping[str, str]
) -> McpServer:
    """`server` with its command. `${NAME}` and `${NAME:-default}` are read from `env` and `aliases`."""
    if "command" not in declaration:
        return server
    known = {**env, **aliases}

    def expand(text: object) -> str:
        return _VARIABLE.sub(lambda match: known.get(match[1], match[0] if match[2] is None else match[2]), str(text))

    arguments, own = declaration.get("args"), declaration.get("env")
    return replace(
        server,
        argv=tuple(map(expand, [declaration["command"], *(arguments if isinstance(arguments, list) else ())])),
        env={**env, **{name: expand(value) for name, value in (own if isinstance(own, dict) else {}).items()}},
        cwd=cwd / expand(declaration.get("cwd", "")),
    )
