"""Loopback servers on one background event loop, so that cases stay plain synchronous functions."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine
from pathlib import Path
from typing import Any, Self, TypeVar

from aiohttp import web

T = TypeVar("T")


class Servers:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._runners: list[web.AppRunner] = []
        self._listeners: list[asyncio.Server] = []

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        for listener in self._listeners:
            self._loop.call_soon_threadsafe(listener.close)
        for runner in self._runners:
            self.wait(runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()

    def wait(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def _runner(self, app: web.Application) -> web.AppRunner:
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1, handler_cancellation=True)
        self.wait(runner.setup())
        self._runners.append(runner)
        return runner

    def serve_socket(self, app: web.Application, path: Path) -> None:
        self.wait(web.UnixSite(self._runner(app), path).start())

    def serve(self, app: web.Application, port: int = 0) -> str:
        """Serve an aiohttp application and return its URL."""
        runner = self._runner(app)
        self.wait(web.TCPSite(runner, "127.0.0.1", port).start())
        return f"http://127.0.0.1:{runner.addresses[0][1]}"

    def listen(self, handle: Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]) -> str:
        """Serve raw connections and return the URL."""
        listener = self.wait(asyncio.start_server(handle, "127.0.0.1", 0))
        self._listeners.append(listener)
        return f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}"
