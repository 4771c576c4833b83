"""The endpoint that hosts take for their model."""

import json
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from aiohttp import web

from hostgate.core.errors import HostgateError, MachineError
from hostgate.core.turn import Call, Question, Request
from hostgate.recorder import reading
from hostgate.recorder.dialect import Dialect
from hostgate.recorder.live import LiveModel
from hostgate.recorder.relay import MAX_BODY_BYTES
from hostgate.recorder.script import Script, script
from hostgate.recorder.serving import Servers
from hostgate.recorder.wire import BY_PATH_END

MAX_LIVE_STEPS = 10
_FILLER = "Noted."


@dataclass
class Exchange:
    """The requests of one turn."""

    question: Question
    on_request: Callable[[], object]  # runs while the host waits for the answer
    forbidden: Container[str]  # the tools that a live model may not run
    requests: list[Request] = field(default_factory=list)
    reply: str | None = None
    refused: list[str] = field(default_factory=list)
    error: HostgateError | None = None  # of the recorder or the provider, so it says nothing about the plugin
    steps: Script | None = None
    live_steps: int | None = None  # None until the script hands over

    def owns(self, request: Request) -> bool:
        prompt = self.question.prompt.strip()
        return any(message.role == "user" and prompt in message.text for message in request.current)


class Recorder:
    def __init__(self, servers: Servers, dialect: Dialect, live: LiveModel | None = None) -> None:
        self._dialect, self._live = dialect, live
        self._exchange: Exchange | None = None
        app = web.Application(client_max_size=MAX_BODY_BYTES)
        app.router.add_route("*", "/{path:.*}", self._handle)
        self.url = servers.serve(app)

    @contextmanager
    def record(
        self, question: Question, on_request: Callable[[], object] = lambda: None, forbidden: Container[str] = ()
    ) -> Iterator[Exchange]:
        self._exchange = exchange = Exchange(question, on_request, forbidden)
        try:
            yield exchange
        finally:
            self._exchange = None
        if exchange.error:
            raise exchange.error

    def _scripted(self, exchange: Exchange | None, request: Request) -> Call | str | None:
        """The answer to a request, or None if it is the live model's to give."""
        if not (exchange and self._dialect.is_turn(request) and exchange.owns(request)):
            return _FILLER
        exchange.requests.append(request)
        exchange.on_request()
        if exchange.reply is None and exchange.live_steps == MAX_LIVE_STEPS:
            exchange.reply = f"The model was stopped after {MAX_LIVE_STEPS} steps without a reply."
        if exchange.reply is not None or exchange.live_steps is not None:
            return exchange.reply
        try:
            if exchange.steps is None:
                exchange.steps = script(self._dialect, exchange.question, request)
                return next(exchange.steps)
            return exchange.steps.send(request)
        except StopIteration as done:
            exchange.reply = None if done.value is None else str(done.value)
        return exchange.reply

    async def _forward(self, exchange: Exchange, path: str, http: web.Request, request: Request) -> web.Response:
        if self._live is None:
            raise MachineError("This case asks a live model. Run it with --live.")
        offered = {tool.name for tool in reading.offered(self._dialect, exchange.requests)}

        def allowed(call: Call) -> bool:
            meant = self._dialect.read_call(call)
            return meant is None or (meant.tool in offered and meant.tool not in exchange.forbidden)

        exchange.live_steps = (exchange.live_steps or 0) + 1
        # This stands if the host hangs up first, which cancels the handler.
        exchange.error = MachineError("The host gave up waiting for the live model.")
        answer = await self._live.forward(path, http.headers, request.raw, allowed)
        exchange.error = None
        exchange.refused += answer.refused
        if not answer.reply.has_calls:
            exchange.reply = answer.reply.text
        return web.Response(body=answer.reply.encode(), content_type=answer.content_type)

    async def _handle(self, http: web.Request) -> web.Response:
        path = next((end for end in BY_PATH_END if http.path.endswith(end)), None)
        if path is None or http.method != "POST":
            raise web.HTTPNotFound  # hosts probe for other kinds of server
        wire, exchange, raw = BY_PATH_END[path], self._exchange, await http.read()
        try:
            request = wire.read(json.loads(raw))
            action = self._scripted(exchange, request)
        except Exception as error:  # whatever broke here must surface as ERROR, not as the host's failed turn
            if exchange:
                exchange.error = MachineError(f"The recorder could not answer a request to {http.path}: {error!r}")
            raise web.HTTPBadRequest from error
        if action is None:
            assert exchange
            try:
                return await self._forward(exchange, path, http, request)
            except HostgateError as error:
                # A plain reply ends the turn at once, where an error would make the host retry.
                exchange.error, exchange.reply, action = error, _FILLER, _FILLER
        if request.raw.get("stream"):
            return web.Response(text="".join(wire.stream(request.raw, action)), content_type="text/event-stream")
        return web.json_response(wire.answer(request.raw, action))
