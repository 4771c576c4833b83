"""The session with a running gateway."""

import json
import re
import subprocess
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from hostgate.core.errors import CommandError
from hostgate.core.host import Outcome
from hostgate.core.model import Json
from hostgate.core.text import excerpt
from hostgate.system import process
from hostgate.system.files import read_json
from hostgate.system.profile import Profile
from hostgate.system.sandbox import free_port

_POLL = 0.02
_READY = re.compile(r"\[gateway\] ready\b")
_RELOADED = re.compile(
    r"\[reload\] config (?:(?P<applied>hot reload applied)"
    r"|change applied|change requires gateway restart|reload (?:skipped|failed|disabled|requires))"
)
_RELOAD_SECONDS = 30  # past this a restart is the quicker way
_STAMP = re.compile(r"\d{4}-\d\d-\d\dT[\d:.+Z-]+ ")


def without_reply(printed: str, reply: str) -> str:
    """The gateway prints the model's reply among its log lines, where it would pass for the plugin's own words."""
    said = {line.strip() for line in reply.splitlines()}
    lines = printed.splitlines(keepends=True)
    return "".join(line for line in lines if not said & {line.strip(), _STAMP.sub("", line, 1).strip()})


class _Output:
    """stderr goes straight to the profile's console, and stdout follows once the replies are out of it."""

    def __init__(self, console: IO[bytes], stdout: IO[bytes]) -> None:
        self._console, self._stdout = console, stdout
        self._marked, self._passed = process.size(console), 0

    def pass_on(self, reply: str = "") -> None:
        self._stdout.seek(self._passed)
        while lines := self._stdout.readlines(1 << 20):
            self._console.write(without_reply(b"".join(lines).decode(errors="replace"), reply).encode())
        self._passed = self._stdout.tell()

    def mark(self) -> None:
        self._marked = process.size(self._console)

    def since_mark(self) -> str:
        self.pass_on()
        return process.read_from(self._console, self._marked)


class Gateway:
    persistent = True

    def __init__(self, child: subprocess.Popen[bytes], output: _Output, port: int, file: Path, timeout: float) -> None:
        self._child, self._output, self._port, self._file, self._timeout = child, output, port, file, timeout
        self._config: Json = {}  # as the gateway last took it up

    def _await(self, pattern: re.Pattern[str], timeout: float) -> re.Match[str] | None:
        def said() -> re.Match[str] | None:
            return pattern.search(self._output.since_mark())

        process.wait_until(lambda: self._child.poll() is not None or said(), timeout, _POLL)
        return said()

    def _last_words(self) -> str:
        return excerpt(self._output.since_mark(), 4000)

    def wait_ready(self) -> None:
        if not self._await(_READY, self._timeout):
            code = self._child.poll()
            what = f"was not ready after {self._timeout:g} s" if code is None else f"exited {code}"
            raise CommandError(f"The gateway {what}:\n{self._last_words()}")
        self._config = read_json(self._file)

    def ask(self, prompt: str, conversation: str | None) -> Outcome:
        from http.client import HTTPConnection, HTTPException  # slow, and planning imports this module

        conversation = conversation or str(uuid.uuid4())
        headers = {
            "authorization": f"Bearer {self._config['gateway']['auth']['token']}",
            "content-type": "application/json",
            "x-openclaw-session-key": conversation,
        }
        body = json.dumps({"model": "openclaw", "messages": [{"role": "user", "content": prompt}]})
        connection = HTTPConnection("127.0.0.1", self._port, timeout=self._timeout)
        try:
            connection.request("POST", "/v1/chat/completions", body.encode(), headers)
            response = connection.getresponse()
            answer = response.read().decode(errors="replace")
        except (OSError, HTTPException) as error:
            return Outcome(False, conversation, f"The gateway did not answer ({error}):\n{self._last_words()}")
        finally:
            connection.close()
        completed = response.status == 200
        self._output.pass_on(json.loads(answer)["choices"][0]["message"]["content"] if completed else "")
        self._output.mark()
        return Outcome(completed, conversation, answer)

    def reload(self) -> bool:
        if (config := read_json(self._file)) == self._config:
            return True
        found = self._await(_RELOADED, _RELOAD_SECONDS)
        self._config = config
        self._output.mark()
        return bool(found and found["applied"])


@contextmanager
def running(profile: Profile, openclaw: process.Argv, config: Path, env: dict[str, str]) -> Iterator[Gateway]:
    port = free_port()
    argv = [*openclaw, "gateway", "run", "--port", str(port), "--bind", "loopback"]
    with (
        profile.console.open("a+b", buffering=0) as console,
        tempfile.NamedTemporaryFile(dir=profile.root) as stdout,
        Path(stdout.name).open("rb") as printed,  # with a position of its own
    ):
        output = _Output(console, printed)
        try:
            with process.spawn(
                argv, env=profile.env | env, cwd=profile.workspace, stdout=stdout, stderr=console
            ) as child:
                gateway = Gateway(child, output, port, config, profile.timeout)
                gateway.wait_ready()
                yield gateway
        finally:
            output.pass_on()
