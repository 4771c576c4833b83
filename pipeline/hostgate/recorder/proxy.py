"""The proxy that refuses everything and remembers what was asked for."""

import asyncio
from contextlib import closing, suppress
from urllib.parse import urlsplit

from hostgate.recorder.serving import Servers


class RefusingProxy:
    def __init__(self, servers: Servers) -> None:
        self.attempts: list[str] = []
        self.url = servers.listen(self._refuse)

    async def _refuse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(ValueError, OSError, EOFError, asyncio.LimitOverrunError):
            method, address, _ = (await reader.readuntil(b"\r\n\r\n")).decode(errors="replace").split(" ", 2)
            self.attempts.append(urlsplit(f"//{address}" if method == "CONNECT" else address).hostname or address)
            writer.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
            await writer.drain()
