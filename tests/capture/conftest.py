import asyncio
import secrets

import pytest
from aiohttp import web

from hostgate.recorder.serving import Servers
from hostgate_corpus.capture.client import Mem
from hostgate_corpus.capture.stand_in import StandIn


class Server(StandIn):
    """The stand-in in the part of a user's real server, with a space and data of that user's."""

    def __init__(self, servers):
        self.key = f"nmem_{secrets.token_hex(16)}"
        super().__init__(self.key)
        self.spaces["id-of-team"] = "team"
        for space in self.spaces:
            message = {"role": "user", "content": "Reply with exactly: done"}
            self.create_thread({"space_id": space, "thread_id": "mine", "title": "hostgate", "messages": [message]})
            self.create_memory({"space_id": space, "content": "hostgate is a gate"})
        self.answers = {}  # by method and start of path: the status to give instead
        self.delay = 0  # of each write
        self.before = self.contents

        @web.middleware
        async def meddle(request, handler):
            for start, status in self.answers.items():
                if f"{request.method} {request.path}".startswith(start):
                    return web.json_response({}, status=status)
            await asyncio.sleep(self.delay if request.method == "POST" else 0)
            return await handler(request)

        (app := self.application()).middlewares.append(meddle)
        self.url = servers.serve(app)
        self.mem = Mem(self.url, self.key)
        self.env = {"NMEM_E2E_API_URL": self.url, "NMEM_E2E_API_KEY": self.key}

    @property
    def contents(self):
        return sorted(self.spaces), sorted(self.threads), sorted(self.memories)


@pytest.fixture
def servers():
    with Servers() as running:
        yield running


@pytest.fixture
def server(servers):
    return Server(servers)
