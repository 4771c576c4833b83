"""Reaches a real model or backend for workers, which have neither the network nor the key.

The main process serves a Unix socket. A worker sends its made-up key there, and the real one goes upstream. The real
key and address are removed from whatever comes back.
"""

import threading
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp
from aiohttp import web

from hostgate.core.secrets import Secrets
from hostgate.core.upstream import Upstream
from hostgate.recorder.replies import tokens_used

MAX_BODY_BYTES = 32 << 20
BUDGET_SPENT = 402
_MADE_UP_KEY = "X-Hostgate-Key"
_RELAY_SAYS = "X-Hostgate-Relay"
_HOP_BY_HOP = frozenset(
    {"host", "connection", "content-length", "content-encoding", "accept-encoding", "transfer-encoding", "upgrade"}
)
_SESSION = web.AppKey("session", aiohttp.ClientSession)


def end_to_end(headers: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name.lower() not in _HOP_BY_HOP}


class Budget:
    """What all hosts together may spend on a live model."""

    def __init__(self, requests: int, tokens: int) -> None:
        self._limits = requests, tokens
        self._lock = threading.Lock()
        self.requests = self.tokens = 0

    def take_request(self) -> bool:
        with self._lock:
            allowed = self.requests < self._limits[0] and self.tokens < self._limits[1]
            self.requests += allowed
            return allowed

    def spend(self, tokens: int) -> None:
        with self._lock:
            self.tokens += tokens

    def __str__(self) -> str:
        return f"{self.requests} of {self._limits[0]} requests and {self.tokens:,} of {self._limits[1]:,} tokens"


def _hidden(upstream: Upstream) -> Secrets:
    hidden = Secrets("[withheld]")
    for secret in (upstream.key, upstream.url, urlsplit(upstream.url).netloc):
        if secret:
            hidden.add(secret)
    return hidden


def relay(upstreams: Mapping[str, Upstream], budget: Budget) -> web.Application:
    """The main process's end. `/NAME/PATH` goes to PATH on the upstream of that name."""

    def refusal(status: int, text: str) -> web.Response:
        return web.Response(status=status, text=text, headers={_RELAY_SAYS: "1"})

    async def forward(request: web.Request) -> web.Response:
        upstream, body = upstreams[request.match_info["name"]], await request.read()
        if upstream.model and not budget.take_request():
            return refusal(BUDGET_SPENT, f"The live budget is spent: {budget}. Raise it under [live].")
        headers = end_to_end(request.headers)
        made_up = headers.pop(_MADE_UP_KEY)
        if not upstream.key:  # an empty credential is a wrong one to a server that needs none
            headers = {name: value for name, value in headers.items() if made_up not in value}
        headers = {name: value.replace(made_up, upstream.key) for name, value in headers.items()}
        path = request.raw_path.removeprefix(f"/{request.match_info['name']}")
        try:
            async with request.app[_SESSION].request(
                request.method,
                upstream.url.rstrip("/") + path,
                headers=headers,
                data=body,
                allow_redirects=False,  # a redirect could take the key elsewhere
                timeout=aiohttp.ClientTimeout(total=upstream.timeout),
            ) as answer:
                text = (await answer.read()).decode(errors="surrogateescape")
        except (aiohttp.ClientError, TimeoutError) as error:  # its message would name the address
            return refusal(502, f"The endpoint gave no answer within {upstream.timeout:g} s ({type(error).__name__}).")
        if upstream.model and answer.ok:
            budget.spend(tokens_used(text) or (len(body) + len(text)) // 4)
        hidden = _hidden(upstream)
        kept = {name: hidden.redact(value) for name, value in end_to_end(answer.headers).items()}
        return web.Response(
            status=answer.status, headers=kept, body=hidden.redact(text).encode(errors="surrogateescape")
        )

    async def session(app: web.Application) -> AsyncIterator[None]:
        async with aiohttp.ClientSession(trust_env=True, cookie_jar=aiohttp.DummyCookieJar()) as app[_SESSION]:
            yield

    app = web.Application(client_max_size=MAX_BODY_BYTES)
    app.cleanup_ctx.append(session)
    app.router.add_route("*", "/{name}/{path:.*}", forward)
    return app


@dataclass(frozen=True)
class Relayed:
    status: int
    headers: dict[str, str]
    body: bytes

    @property
    def budget_spent(self) -> bool:
        return self.status == BUDGET_SPENT and _RELAY_SAYS in self.headers


@dataclass(frozen=True)
class RelayLink:
    """A worker's end, for one upstream."""

    socket: Path
    name: str
    key: str  # made up; wherever a header holds it, the upstream gets the real one

    async def send(self, method: str, path: str, headers: Mapping[str, str], body: bytes) -> Relayed:
        connector, patient = aiohttp.UnixConnector(str(self.socket)), aiohttp.ClientTimeout()
        async with (
            aiohttp.ClientSession(connector=connector, timeout=patient) as session,
            session.request(
                method,
                f"http://relay/{self.name}{path}",
                headers={**end_to_end(headers), _MADE_UP_KEY: self.key},
                data=body,
                allow_redirects=False,
            ) as answer,
        ):
            return Relayed(answer.status, end_to_end(answer.headers), await answer.read())

    def application(self) -> web.Application:
        """Serve this on loopback, and it stands for the upstream."""

        async def forward(request: web.Request) -> web.Response:
            answer = await self.send(request.method, request.raw_path, request.headers, await request.read())
            return web.Response(status=answer.status, headers=answer.headers, body=answer.body)

        app = web.Application(client_max_size=MAX_BODY_BYTES)
        app.router.add_route("*", "/{path:.*}", forward)
        return app
