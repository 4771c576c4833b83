"""The endpoint that hosts take for their model."""

import json
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from aiohttp import web

from hostgate.core.errors import MachineError
from hostgate.core.turn import Call, Question, Request
from hostgate.recorder.dialect import Dialect
from hostgate.recorder.script import script
from hostgate.recorder.serving import Servers
from hostgate.recorder.wire import BY_PATH_END

MAX_REQUEST_BYTES = 32 << 20


@dataclass
class Exchange:
    """The requests of one turn."""

    question: Question
    on_request: Callable[[], object]  # runs while the host waits for the answer
    requests: list[Request] = field(default_factory=list)
    side_requests: list[Request] = field(default_factory=list)
    reply: str | None = None
    error: str = ""  # the recorder's own failure, which says nothing about the plugin
    steps: Generator[Call, Request, str] | None = None

    def owns(self, request: Request) -> bool:
        prompt = self.question.prompt.strip()
        return any(message.role == "user" and prompt in message.text for message in request.current)


class Recorder:
    def __init__(self, servers: Servers, dialect: Dialect) -> None:
        self._dialect = dialect
        self._exchange: Exchange | None = None
        app = web.Application(client_max_size=MAX_REQUEST_BYTES)
        app.router.add_post("/{path:.*}", self._post)
        app.router.add_get("/{path:.*}", self._get)
        self.url = servers.serve(app)

    @contextmanager
    def record(self, question: Question, on_request: Callable[[], object] = lambda: None) -> Iterator[Exchange]:
        self._exchange = exchange = Exchange(question, on_request)
        try:
            yield exchange
        finally:
            self._exchange = None
        if exchange.error:
            raise MachineError(exchange.error)

    def _act(self, request: Request) -> Call | str:
        exchange = self._exchange
        if exchange is None:
            return "Noted."
        if not (self._dialect.is_turn(request) and exchange.owns(request)):
            exchange.side_requests.append(request)
            return "Noted."
        exchange.requests.append(request)
        exchange.on_request()
        if exchange.reply is not None:
            return exchange.reply
        try:
            if exchange.steps is None:
                exchange.steps = script(self._dialect, exchange.question, request)
                return next(exchange.steps)
            return exchange.steps.send(request)
        except StopIteration as done:
            exchange.reply = reply = str(done.value)
            return reply

    async def _get(self, _: web.Request) -> web.Response:
        raise web.HTTPNotFound  # hosts probe for other kinds of server

    async def _post(self, http: web.Request) -> web.Response:
        wire = next((wire for end, wire in BY_PATH_END.items() if http.path.endswith(end)), None)
        if wire is None:
            raise web.HTTPNotFound
        raw = await http.read()
        try:
            body = json.loads(raw)
            action = self._act(wire.read(body))
        except Exception as error:  # whatever broke here must surface as ERROR, not as the host's failed turn
            if self._exchange:
                self._exchange.error = f"The recorder could not answer a request to {http.path}: {error!r}"
            raise web.HTTPBadRequest from error
        if body.get("stream"):
            return web.Response(text="".join(wire.stream(body, action)), content_type="text/event-stream")
        return web.json_response(wire.answer(body, action))
