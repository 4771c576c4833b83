"""A stand-in for the model that a plugin distils with. It answers, fails or keeps the plugin waiting, as it is told."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import repeat

from aiohttp import web

from hostgate.api.suite import Backstage
from hostgate.core.model import Json
from hostgate.core.template import render
from hostgate_corpus.learning.config import LearningConfig

# Every turn with a tool call makes a candidate. Those that no step is about get this, and so merge into one node.
ASIDE = "Keep notes brief."
# A client may retry an HTTP error by itself, and some plugins do not charge one to the retry budget.
UNUSABLE = "There is no lesson in this."


class Distiller:
    def __init__(self, shape: Json) -> None:
        self._shape = shape
        self._replies: Iterator[str] = iter(())  # once they run out, requests wait
        self.sent: list[str] = []
        self.answer()

    def answer(self, hint: str = ASIDE) -> None:
        self._replies = repeat(json.dumps(render(self._shape, {"hint": hint})))

    def hold(self) -> None:
        self._replies = iter(())

    def fail(self) -> None:
        self._replies = repeat(UNUSABLE)

    def fail_once_then_hold(self) -> None:
        self._replies = iter([UNUSABLE])

    async def _complete(self, request: web.Request) -> web.Response:
        await request.read()
        while (content := next(self._replies, None)) is None:
            await asyncio.sleep(0.01)
        self.sent.append(content)
        choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": "stop"}
        return web.json_response({"id": "distilled", "object": "chat.completion", "choices": [choice]})

    def application(self) -> web.Application:
        app = web.Application()
        app.router.add_post("/v1/chat/completions", self._complete)
        return app


DISTILLER: ContextVar[Distiller] = ContextVar("distiller")


@contextmanager
def staged(config: LearningConfig, backstage: Backstage) -> Iterator[Json]:
    distiller = Distiller(config.answer)
    base = f"{backstage.servers.serve(distiller.application())}/v1"
    token = DISTILLER.set(distiller)
    try:
        yield {
            "distiller_base": base,
            "distiller_url": f"{base}/chat/completions",
            "distiller_key": backstage.secrets.plant(),
            "retries": config.retries,
        }
    finally:
        DISTILLER.reset(token)
