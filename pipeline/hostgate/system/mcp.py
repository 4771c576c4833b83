"""A small MCP client. Unlike the SDK's it keeps the raw lines and watches the process, which is what checks need."""

import itertools
import json
from contextlib import suppress
from dataclasses import dataclass, field
from subprocess import PIPE

import psutil

from hostgate.core.errors import CommandError
from hostgate.core.host import McpServer
from hostgate.core.model import Json
from hostgate.system.channel import Channel
from hostgate.system.janitor import command_lines
from hostgate.system.process import ends, spawn
from hostgate.system.profile import Profile

_LINGER_SECONDS = 0.3  # a server that quits after its answer has gone by then
_EXIT_SECONDS = 5


@dataclass
class McpReport:
    tools: list[str] | None = None  # None if it never answered
    stray_lines: list[str] = field(default_factory=list)  # stdout that is not JSON-RPC
    alive: bool = False  # it still answered some time after listing its tools
    ends_with_stdin: bool = False
    command_line: tuple[str, ...] = ()  # as it ran, after any wrapper script


def _rpc(line: bytes) -> Json | None:
    with suppress(ValueError):
        message = json.loads(line)
        if isinstance(message, dict) and message.get("jsonrpc") == "2.0" and {"id", "method"} & message.keys():
            return message
    return None


class _Client:
    def __init__(self, channel: Channel, report: McpReport) -> None:
        self._channel, self._report = channel, report
        self._ids = itertools.count(1)

    def notify(self, method: str, **more: object) -> None:
        self._channel.send({"jsonrpc": "2.0", "method": method, **more})

    def request(self, method: str, params: Json) -> Json:
        self.notify(method, id=(asked := next(self._ids)), params=params)
        while True:
            line = self._channel.line()
            if (message := _rpc(line)) is None:
                if line.strip() and len(self._report.stray_lines) < 10:
                    self._report.stray_lines.append(line[:300].decode(errors="replace"))
            elif message.get("id") == asked and "method" not in message:
                return result if isinstance(result := message.get("result"), dict) else {}

    def tools(self) -> list[str]:
        pages = [self.request("tools/list", {})]
        while cursor := pages[-1].get("nextCursor"):
            pages.append(self.request("tools/list", {"cursor": cursor}))
        return [str(tool.get("name")) for page in pages for tool in page.get("tools") or () if isinstance(tool, dict)]


def probe(profile: Profile, server: McpServer) -> McpReport:
    """Launch a stdio server as its host does, list its tools, see that it stays, then close its stdin."""
    report = McpReport()
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "hostgate", "version": "1"}}
    cwd = server.cwd or profile.workspace
    with (
        suppress(CommandError, EOFError, TimeoutError),
        profile.console.open("ab") as console,
        spawn(server.argv, env=server.env, cwd=cwd, stdin=PIPE, stdout=PIPE, stderr=console, grace=1) as child,
    ):
        channel = Channel(child, profile.timeout)
        client = _Client(channel, report)
        client.request("initialize", hello)
        client.notify("notifications/initialized")
        report.tools = client.tools()
        ends(child, _LINGER_SECONDS)
        client.request("ping", {})
        report.alive = True
        with suppress(psutil.Error, IndexError):
            report.command_line = command_lines([psutil.Process(child.pid)])[0]
        channel.close()
        report.ends_with_stdin = ends(child, _EXIT_SECONDS)
    return report
