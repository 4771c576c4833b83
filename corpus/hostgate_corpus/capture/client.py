"""The suite's own calls to the memory server. They are the requests that the `nmem` CLI makes."""

import json
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from urllib.parse import quote, urlencode, urlsplit

from hostgate.core.errors import MachineError
from hostgate.core.model import Json
from hostgate.core.text import excerpt

DEFAULT_SPACE = "default"
PAGE = 50
TIMEOUT = 20


@dataclass(frozen=True)
class Thread:
    id: str
    space: str  # empty for the default one
    title: str
    source: str
    messages: tuple[tuple[str, str], ...]  # role, text

    @property
    def place(self) -> tuple[str, str]:
        return self.space, self.id

    def holds(self, marker: str) -> bool:
        return marker in self.title or any(marker in text for _, text in self.messages)


def credentials(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}", "X-NMEM-API-Key": key}


def _at(collection: str, name: str) -> str:
    return f"/{collection}/{quote(name, safe='')}"


@dataclass(frozen=True)
class Mem:
    """A server that fails raises MachineError: that says nothing about the plugin."""

    url: str
    key: str

    def _ask(self, method: str, path: str, body: Json | None = None, *, may_lack: bool = False, **query: str) -> Json:
        given = urlencode({name: value for name, value in query.items() if value})
        headers = {**credentials(self.key), "Content-Type": "application/json"}
        sent = json.dumps(body) if body else None
        connection = HTTPConnection(urlsplit(self.url).netloc, timeout=TIMEOUT)
        try:
            connection.request(method, f"{path}?{given}" if given else path, sent, headers)
            answer = connection.getresponse()
            text = answer.read().decode(errors="replace")
        except (OSError, HTTPException) as error:
            raise MachineError(f"The memory server gave no answer to {method} {path}: {error}.") from None
        finally:
            connection.close()
        if may_lack and (answer.status == 404 or (answer.status == 400 and "not found" in text.lower())):
            return {}
        try:
            reply = json.loads(text or "{}")
        except ValueError:
            reply = None
        if answer.status >= 300 or not isinstance(reply, dict):
            fix = "NMEM_E2E_API_KEY" if answer.status in (401, 403) else "the server and NMEM_E2E_API_URL"
            said = " ".join(excerpt(text, 200).split())
            raise MachineError(
                f"The memory server answered {method} {path} with {answer.status} ({said}). Check {fix}."
            )
        return reply

    def space_id(self, name: str) -> str | None:
        """Of the space with this name, alias or id."""
        for space in self._ask("GET", "/spaces").get("spaces", ()):
            names = space["id"], space.get("name", ""), *(space.get("aliases") or ())
            if name.casefold() in map(str.casefold, names):
                return str(space["id"])
        return None

    def create_space(self, name: str) -> None:
        self._ask("POST", "/spaces", {"name": name, "description": "Temporary test data of hostgate", "icon": "flask"})

    def delete_space(self, space_id: str) -> None:
        self._ask("DELETE", _at("spaces", space_id), purge_working_memory="true")

    def thread(self, thread_id: str, space: str) -> Thread | None:
        reply = self._ask("GET", _at("threads", thread_id), may_lack=True, limit=str(PAGE), space_id=space)
        if not (head := reply.get("thread")):
            return None
        messages = tuple((str(m.get("role")), str(m.get("content"))) for m in reply.get("messages", ()))
        return Thread(thread_id, space, head.get("title") or "", head.get("source") or "", messages)

    def threads(self, marker: str, space: str) -> list[Thread]:
        """Those that hold the marker. A search also gives near matches, so each hit is read."""
        reply = self._ask("GET", "/threads/search", query=marker, limit=str(PAGE), space_id=space)
        read = (self.thread(name, space) for name in dict.fromkeys(h["thread_id"] for h in reply.get("threads", ())))
        return [thread for thread in read if thread and thread.holds(marker)]

    def delete_thread(self, thread: Thread, *, with_memories: bool) -> None:
        query = {"cascade_delete_memories": json.dumps(with_memories), "space_id": thread.space}
        self._ask("DELETE", _at("threads", thread.id), None, may_lack=True, **query)

    def memories(self, marker: str, space: str) -> list[str]:
        """The ids of those that hold the marker."""
        reply = self._ask("GET", "/memories/search", q=marker, limit=str(PAGE), mode="fast", space_id=space)
        return [m["id"] for m in reply.get("memories", ()) if marker in f"{m.get('title')} {m.get('content')}"]

    def delete_memory(self, memory_id: str, space: str) -> None:
        self._ask("DELETE", _at("memories", memory_id), may_lack=True, space_id=space)
