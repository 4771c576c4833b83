"""A stand-in for a Nowledge Mem server: spaces, threads and memories, kept in memory."""

import json
import secrets
from collections.abc import Awaitable, Callable
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from hostgate.core.model import Json
from hostgate.recorder.relay import MAX_BODY_BYTES
from hostgate_corpus.capture.client import DEFAULT_SPACE
from hostgate_corpus.capture.door import space_named

VERSION = "0.10.109"
BRIEFING = "# Working Memory\n\nThe Tamarin-Brief-5 review is under way."
_HEALTH = {"status": "ok", "version": VERSION, "database_connected": True}
_FIXED: dict[str, Json] = {
    "/health": _HEALTH,
    "/health/details": _HEALTH,
    "/capabilities": {},
    "/context/bundle": {"rendered_markdown": BRIEFING},
    "/agent/working-memory": {"exists": True, "content": BRIEFING},
}


def _refusal(kind: type[web.HTTPError], code: str, detail: str) -> web.HTTPError:
    return kind(text=json.dumps({"error_code": code, "detail": detail}), content_type="application/json")


def _identity(message: Json) -> object:
    return (message.get("metadata") or {}).get("external_id") or (message["role"], message["content"])


def _checked(messages: list[Json]) -> list[Json]:
    if not all(isinstance(message["role"], str) and isinstance(message["content"], str) for message in messages):
        raise TypeError("the role and content of a message must be text")
    return list(messages)


def _matches(query: str, *texts: str) -> bool:
    return query.casefold() in "\n".join(texts).casefold()


def _head(thread: Json) -> Json:
    head = {key: value for key, value in thread.items() if key not in ("messages", "appends")}
    return head | {"id": thread["thread_id"], "message_count": len(thread["messages"])}


async def _mcp(request: web.Request) -> web.Response:
    """Enough of MCP over HTTP for a host to connect. It offers no tool."""
    message = await request.json()
    if "id" not in message:
        return web.Response(status=202)
    results = {
        "initialize": {
            "protocolVersion": (message.get("params") or {}).get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "hostgate-stand-in", "version": VERSION},
        },
        "ping": {},
        "tools/list": {"tools": []},
    }
    method, unknown = message.get("method"), {"error": {"code": -32601, "message": "Method not found"}}
    answer = {"result": results[method]} if method in results else unknown
    return web.json_response({"jsonrpc": "2.0", "id": message["id"], **answer})


class StandIn:
    """Each route takes the request's query, body and path variables as one table, with `space_id` resolved."""

    def __init__(self, key: str | None) -> None:
        self._key = key
        self.spaces = {DEFAULT_SPACE: "Default"}  # id: name
        self.threads: dict[tuple[str, str], Json] = {}  # by space and id
        self.memories: dict[tuple[str, str], Json] = {}

    def _space(self, name: str) -> str:
        for space_id, own_name in self.spaces.items():
            if (name or DEFAULT_SPACE) in (space_id, own_name):
                return space_id
        raise _refusal(web.HTTPNotFound, "space_not_found", f"Space not found: {name}")

    def list_spaces(self, _: Json) -> Json:
        return {"enabled": True, "spaces": [{"id": key, "name": name} for key, name in self.spaces.items()]}

    def create_space(self, given: Json) -> Json:
        if given["name"] in self.spaces.values():
            raise _refusal(web.HTTPConflict, "space_exists", "Space already exists")
        self.spaces[f"space-{secrets.token_hex(4)}"] = given["name"]
        return self.list_spaces(given)

    def delete_space(self, given: Json) -> Json:
        space = self._space(given["at"])
        if space == DEFAULT_SPACE or any(own == space for own, _ in (*self.threads, *self.memories)):
            raise _refusal(web.HTTPConflict, "space_in_use", "The space is in use")
        del self.spaces[space]
        return self.list_spaces(given)

    def _thread(self, given: Json) -> Json:
        if thread := self.threads.get((given["space_id"], given["at"])):
            return thread
        raise _refusal(web.HTTPNotFound, "thread_not_found", "Thread not found")

    def create_thread(self, given: Json) -> Json:
        space, name = given["space_id"], str(given.get("thread_id") or secrets.token_hex(8))
        if (space, name) in self.threads:
            raise _refusal(web.HTTPConflict, "thread_exists", "Thread already exists in space")
        self.threads[space, name] = thread = {
            "thread_id": name,
            "space_id": space,
            "title": str(given.get("title") or ""),
            "source": str(given.get("source") or ""),
            "messages": _checked(given["messages"]),
            "appends": [],
        }
        return {"thread": _head(thread), "messages": thread["messages"]}

    def create_only(self, given: Json) -> Json:
        """The route by which `nmem` saves a Codex session."""
        return {"admission": "create-only-v1", "result": {"created": True, **self.create_thread(given)}}

    def import_thread(self, given: Json) -> Json:
        try:
            head = self.create_thread(given)["thread"]
        except web.HTTPConflict:
            return {"success": False, "results": [{"success": False, "error": "Thread already exists"}]}
        return {"success": True, "imported_count": 1, "results": [{"success": True, **head}]}

    def append(self, given: Json) -> Json:
        thread, new = self._thread(given), _checked(given["messages"])
        held, expected, key = thread["messages"], given.get("expected_message_count"), given.get("idempotency_key")
        if key and key in thread["appends"]:
            new = []
        elif expected not in (None, len(held)):
            raise _refusal(web.HTTPConflict, "checkpoint_conflict", f"The thread has {len(held)} messages")
        elif given.get("deduplicate"):
            known = list(map(_identity, held))
            new = [message for message in new if _identity(message) not in known]
        held += new
        thread["appends"].append(key)
        mode = {} if expected is None else {"append_mode": "checkpointed"}
        return {"success": True, "messages_added": len(new), "total_messages": len(held), **mode}

    def read_thread(self, given: Json) -> Json:
        thread = self._thread(given)
        messages = thread["messages"][int(given.get("offset", 0)) :][
            : int(given["limit"]) if "limit" in given else None
        ]
        return {"thread": _head(thread), "messages": messages, "total_messages": len(thread["messages"])}

    def search_threads(self, given: Json) -> Json:
        found = [
            _head(thread)
            for (space, _), thread in self.threads.items()
            if space == given["space_id"]
            and given.get("source") in (None, thread["source"])
            and _matches(given.get("query", ""), thread["title"], *(m["content"] for m in thread["messages"]))
        ]
        return {"threads": found[: int(given.get("limit", 10))], "total_found": len(found)}

    def delete_thread(self, given: Json) -> Json:
        count = len(self._thread(given)["messages"])
        del self.threads[given["space_id"], given["at"]]
        return {"deleted_messages": count}

    def create_memory(self, given: Json) -> Json:
        memory = {"id": secrets.token_hex(8), "title": str(given.get("title") or ""), "content": str(given["content"])}
        self.memories[given["space_id"], memory["id"]] = memory
        return {"memory": memory, **memory}

    def search_memories(self, given: Json) -> Json:
        own = (memory for (space, _), memory in self.memories.items() if space == given["space_id"])
        found = [memory for memory in own if _matches(given.get("q", ""), memory["title"], memory["content"])]
        return {"memories": found[: int(given.get("limit", 10))]}

    def delete_memory(self, given: Json) -> Json:
        if not self.memories.pop((given["space_id"], given["at"]), None):
            raise _refusal(web.HTTPNotFound, "memory_not_found", "Memory not found")
        return {"success": True}

    def _handler(self, route: Callable[[Json], Json]) -> Callable[[web.Request], Awaitable[web.Response]]:
        async def handle(request: web.Request) -> web.Response:
            given = {**request.query, **json.loads(await request.read() or "{}"), **request.match_info}
            return web.json_response(route(given | {"space_id": self._space(space_named(given))}))

        return handle

    def application(self) -> web.Application:
        @web.middleware
        async def guard(request: web.Request, handler: Handler) -> Any:
            offered = request.headers.get("Authorization", "").removeprefix("Bearer ")
            if self._key and self._key not in (offered, request.headers.get("X-NMEM-API-Key")):
                raise _refusal(web.HTTPUnauthorized, "unauthorized", "The API key is missing or wrong")
            if request.method == "GET" and request.path in _FIXED:
                return web.json_response(_FIXED[request.path])
            try:
                return await handler(request)
            except (KeyError, TypeError, ValueError, AttributeError) as error:
                raise _refusal(web.HTTPUnprocessableEntity, "invalid_request", repr(error)) from None

        app = web.Application(client_max_size=MAX_BODY_BYTES, middlewares=[guard])
        app.router.add_post("/mcp{slash:/?}", _mcp)
        for method, path, route in (
            ("GET", "/spaces", self.list_spaces),
            ("POST", "/spaces", self.create_space),
            ("DELETE", "/spaces/{at}", self.delete_space),
            ("GET", "/threads", self.search_threads),
            ("POST", "/threads", self.create_thread),
            ("POST", "/threads/create-only", self.create_only),
            ("POST", "/threads/import", self.import_thread),
            ("GET", "/threads/search", self.search_threads),
            ("GET", "/threads/{at}", self.read_thread),
            ("DELETE", "/threads/{at}", self.delete_thread),
            ("POST", "/threads/{at}/append", self.append),
            ("POST", "/memories", self.create_memory),
            ("GET", "/memories/search", self.search_memories),
            ("DELETE", "/memories/{at}", self.delete_memory),
        ):
            app.router.add_route(method, path, self._handler(route))
        return app
