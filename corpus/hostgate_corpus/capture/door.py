"""What the plugin takes for the memory server. It passes requests on, and notes what must be cleaned up.

Other suites' turns are captured too, and their prompts hold no marker. So whatever is created without the marker
gets it in its title, and clean-up never has to delete anything that lacks it.
"""

import asyncio
import json
import re
from contextlib import suppress
from urllib.parse import unquote

import aiohttp
from aiohttp import web
from yarl import URL

from hostgate.core.errors import MachineError
from hostgate.core.model import Json
from hostgate.recorder.relay import MAX_BODY_BYTES, end_to_end
from hostgate_corpus.capture.client import Mem, credentials

_CREATES = ("/threads", "/threads/create-only", "/threads/import", "/memories")
_APPENDS = re.compile(r"/threads/([^/]+)/append")


def space_named(given: Json) -> str:
    """The space that a request's query and body name. An import has it in its metadata."""
    metadata = given.get("metadata")
    return str(given.get("space_id") or (isinstance(metadata, dict) and metadata.get("space_id")) or "")


class Door:
    def __init__(self, mem: Mem, marker: str) -> None:
        self._mem, self._marker = mem, marker
        self._closed = False
        self._writes: set[asyncio.Task[web.Response]] = set()
        self._looking = asyncio.Lock()
        self.spaces: set[str] = set()  # in which the plugin created something, as it named them
        self.existed: dict[tuple[str, str], bool] = {}  # by space and id: was the thread there before the first write?
        self.refused: list[str] = []  # writes that the server did not take
        self.outages: list[str] = []  # those of them that are no fault of the plugin's

    async def _note(self, path: str, given: Json) -> bool:
        """Whether the write creates something."""
        append = _APPENDS.fullmatch(path)
        if not (name := unquote(append[1]) if append else path in _CREATES and given.get("thread_id")):
            return path in _CREATES
        place = space_named(given), str(name)
        async with self._looking:
            if place not in self.existed:
                self.existed[place] = bool(await asyncio.to_thread(self._mem.thread, place[1], place[0]))
        return not append and not self.existed[place]

    async def _pass_on(self, request: web.Request, body: bytes, headers: dict[str, str]) -> web.Response:
        url = URL(self._mem.url + request.raw_path, encoded=True)
        async with (
            aiohttp.ClientSession() as session,
            session.request(request.method, url, headers=headers, data=body, allow_redirects=False) as answer,
        ):
            return web.Response(status=answer.status, headers=end_to_end(answer.headers), body=await answer.read())

    async def _write(self, request: web.Request, body: bytes) -> web.Response:
        sent: Json = {}
        with suppress(ValueError, TypeError):  # the server will refuse it
            sent = dict(json.loads(body))
        given, path = {**request.query, **sent}, request.rel_url.raw_path.rstrip("/")
        try:
            creates = await self._note(path, given)
        except MachineError as error:
            self.outages.append(str(error))
            return web.Response(status=502, text=str(error))
        texts = json.dumps([sent.get(key) for key in ("title", "content", "messages")])
        if creates and sent and self._marker not in texts:
            body = json.dumps(sent | {"title": f"{self._marker} {sent.get('title') or ''}".strip()}).encode()
        answer = await self._pass_on(request, body, end_to_end(request.headers))
        if answer.status >= 400:
            down = answer.status == 429 or answer.status > 500
            (self.outages if down else self.refused).append(f"POST {path} got {answer.status}")
        elif creates:
            self.spaces.add(space_named(given))
        return answer

    async def _handle(self, request: web.Request) -> web.Response:
        body, headers = await request.read(), end_to_end(request.headers)
        if self._closed:
            return web.Response(status=503, text="The test is over.")
        if request.path.rstrip("/") == "/mcp":
            if request.method == "GET":  # an endless stream, which MCP lets a server decline
                return web.Response(status=405, headers={"Allow": "POST"})
            # A static declaration holds no key, as the local server that it names needs none.
            if not any(name in request.headers for name in credentials("")):
                headers |= credentials(self._mem.key)
        elif request.method == "POST":
            # A write goes on when the plugin hangs up, and `close` must know when it has landed.
            self._writes.add(write := asyncio.create_task(self._write(request, body)))
            write.add_done_callback(self._writes.discard)
            return await asyncio.shield(write)
        return await self._pass_on(request, body, headers)

    async def drain(self, timeout: float) -> None:
        if self._writes:
            await asyncio.wait(self._writes, timeout=timeout)

    def close(self) -> None:
        """Let no late upload in behind the clean-up."""
        self._closed = True

    def application(self) -> web.Application:
        app = web.Application(client_max_size=MAX_BODY_BYTES)
        app.router.add_route("*", "/{path:.*}", self._handle)
        return app
