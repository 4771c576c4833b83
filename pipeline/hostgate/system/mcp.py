"""A small MCP client. Unlike the SDK's it keeps the raw lines and watches the process, which is what checks need."""

import json
import os
import select
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass, field
from subprocess import PIPE
from typing import Any

import psutil

from hostgate.core.errors import CommandError
from hostgate.core.host import McpServer
from hostgate.core.model import Json
from hostgate.system.janitor import command_lines
from hostgate.system.process import spawn
from hostgate.system.profile import Profile

_MAX_LINE_BYTES = 16 << 20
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
    def __init__(self, child: subprocess.Popen[bytes], report: McpReport, timeout: float) -> None:
        assert child.stdin and child.stdout
        self._stdin, self._stdout = child.stdin.fileno(), child.stdout.fileno()
        self._report = report
        self._deadline = time.monotonic() + timeout
        self._buffer = b""

    def send(self, message: Json) -> None:
        os.write(self._stdin, json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def _line(self) -> bytes:
        while b"\n" not in self._buffer and len(self._buffer) < _MAX_LINE_BYTES:
            left = self._deadline - time.monotonic()
            if left <= 0 or not select.select([self._stdout], [], [], left)[0]:
                raise EOFError
            if not (chunk := os.read(self._stdout, 1 << 16)):
                raise EOFError
            self._buffer += chunk
        line, _, self._buffer = self._buffer.partition(b"\n")
        return line

    def request(self, method: str, params: Json) -> Any:
        self.send({"id": method, "method": method, "params": params})
        while True:
            line = self._line()
            if (message := _rpc(line)) is None:
                if line.strip() and len(self._report.stray_lines) < 10:
                    self._report.stray_lines.append(line[:300].decode(errors="replace"))
            elif message.get("id") == method and "method" not in message:
                return message.get("result")


def probe(profile: Profile, server: McpServer) -> McpReport:
    """Launch a stdio server as its host does, list its tools, see that it stays, then close its stdin."""
    report = McpReport()
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "hostgate", "version": "1"}}
    cwd = server.cwd or profile.workspace
    with (
        suppress(CommandError, EOFError, BrokenPipeError),
        profile.console.open("ab") as console,
        spawn(server.argv, env=server.env, cwd=cwd, stdin=PIPE, stdout=PIPE, stderr=console, grace=1) as child,
    ):
        client = _Client(child, report, profile.timeout)
        client.request("initialize", hello)
        client.send({"method": "notifications/initialized"})
        listed = client.request("tools/list", {})
        tools = listed.get("tools") or [] if isinstance(listed, dict) else []
        report.tools = [str(tool.get("name")) for tool in tools if isinstance(tool, dict)]
        time.sleep(_LINGER_SECONDS)
        client.request("ping", {})
        report.alive = True
        with suppress(psutil.Error, IndexError):
            report.command_line = command_lines([psutil.Process(child.pid)])[0]
        assert child.stdin
        child.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            child.wait(_EXIT_SECONDS)
            report.ends_with_stdin = True
    return report
