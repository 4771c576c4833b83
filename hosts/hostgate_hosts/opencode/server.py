"""A running `opencode serve`, and the turns that it is asked over HTTP."""

import json
import secrets
import subprocess
import threading
from base64 import b64encode
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hostgate.core.errors import CommandError
from hostgate.core.host import Outcome
from hostgate.core.model import Json
from hostgate.system.files import lines, tail, write_json
from hostgate.system.janitor import remove_tree
from hostgate.system.process import wait_until
from hostgate.system.profile import Profile
from hostgate.system.sandbox import free_port
from hostgate_hosts.opencode import observing
from hostgate_hosts.opencode.dialect import OpenCodeDialect

if TYPE_CHECKING:
    from http.client import HTTPResponse

_DISPOSE_SECONDS = 30
_POLL = 0.01


@dataclass
class Server:
    profile: Profile
    dialect: OpenCodeDialect
    port: int
    password: str
    persistent: bool = True

    @contextmanager
    def _open(self, method: str, path: str, body: Json | None, timeout: float | None) -> Iterator["HTTPResponse"]:
        from http.client import HTTPConnection, HTTPException  # slow to import

        login = b64encode(f"opencode:{self.password}".encode()).decode()
        headers = {"Authorization": f"Basic {login}", "Content-Type": "application/json"}
        try:
            with closing(HTTPConnection("127.0.0.1", self.port, timeout=timeout)) as connection:
                connection.request(method, path, None if body is None else json.dumps(body), headers)
                with connection.getresponse() as response:
                    if response.status >= 400:
                        said = response.read().decode(errors="replace")
                        raise CommandError(f"OpenCode answered {method} {path} with {response.status}: {said}")
                    yield response
        except (OSError, HTTPException) as error:
            raise CommandError(f"OpenCode did not answer {method} {path}: {error}") from None

    def request(self, method: str, path: str, body: Json | None = None, timeout: float | None = None) -> Any:
        with self._open(method, path, body, timeout or self.profile.timeout) as response:
            return json.load(response)

    def relay_errors(self, listening: threading.Event) -> None:
        """Copy to the console the errors that belong to no session. A failed import is in no log, only in these."""
        with suppress(CommandError), self._open("GET", "/global/event", None, None) as stream:
            for line in stream:
                listening.set()
                event = json.loads(line[5:])["payload"] if line.startswith(b"data:") else {}
                if event.get("type") == "session.error" and "sessionID" not in event["properties"]:
                    with self.profile.console.open("a", encoding="utf-8", errors="replace") as console:
                        console.write(f"{_words(event['properties'].get('error', {}))}\n")

    def _read_servers(self) -> None:
        states = self.request("GET", "/mcp")
        configs = self.request("GET", "/config").get("mcp", {}) if states else {}
        write_json(self.profile.root / observing.MCP, {n: configs.get(n, {}) | state for n, state in states.items()})
        self.dialect.servers = list(states)
        self.dialect.native = self.request("GET", "/experimental/tool/ids") if states else []

    def ask(self, prompt: str, conversation: str | None) -> Outcome:
        try:
            # With a title, the model is not asked for one.
            conversation = conversation or self.request("POST", "/session", {"title": "hostgate"})["id"]
            messages = f"/session/{conversation}/message"
            self._read_servers()
            reply = self.request("POST", messages, {"parts": [{"type": "text", "text": prompt}]})
            parts = [part for message in self.request("GET", messages) for part in message["parts"]]
            self._read_servers()
        except CommandError as error:
            self.persistent = False  # it may be dead, or still busy with this turn
            return Outcome(completed=False, conversation=conversation or "", output=str(error))
        tools = [part for part in parts if part["type"] == "tool"]
        # On the wire, an error's text looks like any result.
        failed = frozenset(part["callID"] for part in tools if part["state"]["status"] == "error")
        failure = reply["info"].get("error")
        return Outcome(not failure, str(conversation), _words(failure) if failure else "", failed_calls=failed)

    def reload(self) -> bool:
        """OpenCode can reload its configuration, but a plugin's modules would keep their state."""
        return False


def _words(error: Json) -> str:
    return str(error.get("data", {}).get("message") or error.get("name"))


def _await_listening(profile: Profile, child: subprocess.Popen[bytes], offset: int) -> None:
    def listening() -> bool:
        return any("server listening on" in line for line in lines(profile.console, offset))

    wait_until(lambda: listening() or child.poll() is not None, profile.timeout, _POLL)
    if not listening():
        raise CommandError(f"`opencode serve` did not start:\n{tail(profile.console)}")


@contextmanager
def serve(profile: Profile, environment: dict[str, str], dialect: OpenCodeDialect) -> Iterator[Server]:
    # Without a network namespace, others on this machine could otherwise reach an agent that has a shell.
    server = Server(profile, dialect, free_port(), secrets.token_hex(16))
    report = profile.root / observing.MODULES
    remove_tree(report.parent)
    report.parent.mkdir()
    observer = [Path(__file__).with_name("observer.mjs").as_uri(), {"report": str(report)}]
    own = {"OPENCODE_SERVER_PASSWORD": server.password, "OPENCODE_CONFIG_CONTENT": json.dumps({"plugin": [observer]})}
    profile.console.touch()
    offset = profile.console.stat().st_size
    listening = threading.Event()
    relay = threading.Thread(target=server.relay_errors, args=[listening], daemon=True)
    address = ["--hostname", "127.0.0.1", "--port", str(server.port)]
    with profile.spawn(
        [profile.installation.executable, "serve", "--print-logs", *address], env=environment | own
    ) as child:
        _await_listening(profile, child, offset)
        relay.start()  # plugins load with the first session, so it misses nothing
        wait_until(lambda: listening.is_set() or not relay.is_alive(), profile.timeout, _POLL)
        if not listening.is_set():
            raise CommandError(f"`opencode serve` sent no events:\n{tail(profile.console)}")
        try:
            yield server
        finally:
            with suppress(CommandError):  # SIGTERM alone would skip each plugin's `dispose`
                server.request("POST", "/global/dispose", timeout=_DISPOSE_SECONDS)
    relay.join(1)
