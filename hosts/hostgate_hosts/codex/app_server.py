"""One turn through `codex app-server`, as in Codex's own apps. Unlike `exec` it says how hooks and servers fared."""

import json
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from hostgate.core.errors import CommandError
from hostgate.core.host import Outcome
from hostgate.core.model import Json
from hostgate.system.channel import Channel
from hostgate.system.janitor import descendants
from hostgate.system.process import wait_until

_END_SECONDS = 30
_NOT_SUPPORTED = {"code": -32601, "message": "Nobody is there to ask."}


class AppServer:
    def __init__(self, child: subprocess.Popen[bytes], timeout: float) -> None:
        self._child, self._channel, self._timeout = child, Channel(child, timeout), timeout
        self._has_end_hook = False
        self._said: list[Json] = []  # what `inspect` needs; never the model's traffic
        self._failed_calls: set[str] = set()

    def _answer(self, asked: Json) -> None:
        """Allow a call to an MCP tool, as the plugin's user would, and nothing else."""
        allowed = (asked["params"].get("_meta") or {}).get("codex_approval_kind") == "mcp_tool_call"
        answer = {"result": {"action": "accept", "content": {}}} if allowed else {"error": _NOT_SUPPORTED}
        self._channel.send({"id": asked["id"], **answer})

    def _note(self, message: Json) -> None:
        match message.get("method"), message.get("params"):
            case "mcpServer/startupStatus/updated", {"name": name, "status": status}:
                self._said.append({"server": name, "status": status})
            case "hook/completed", {"run": run}:
                errors = [entry["text"] for entry in run["entries"] if entry["kind"] == "error"]
                self._said.append({"hook": run["eventName"], "status": run["status"], "errors": errors})
            case "item/completed", {"item": {"type": "mcpToolCall", "status": "failed", "id": call}}:
                self._failed_calls.add(call)

    def _until(self, wanted: Callable[[Json], bool]) -> Json:
        while True:
            message: Json = json.loads(self._channel.line())
            if "method" in message and "id" in message:
                self._answer(message)
            elif wanted(message):
                return message
            self._note(message)

    def _request(self, method: str, params: Json) -> Json:
        self._channel.send({"id": method, "method": method, "params": params})
        answer = self._until(lambda message: message.get("id") == method)
        if "error" in answer:
            raise CommandError(f"Codex refused {method}: {answer['error'].get('message')}")
        return dict(answer["result"])

    def _trust_hooks(self, workspace: Path) -> None:
        """Codex skips a hook in silence until the user trusts it, and again after each change to it."""
        (found,) = self._request("hooks/list", {"cwds": [str(workspace)]})["data"]
        self._said += [{"problem": str(problem)} for problem in found["errors"]]
        self._said += [{"warning": str(warning)} for warning in found["warnings"]]
        self._has_end_hook = any(hook["eventName"] == "sessionEnd" for hook in found["hooks"])
        hooks = [hook for hook in found["hooks"] if hook["trustStatus"] in ("untrusted", "modified")]
        if trust := {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}:
            edit = {"keyPath": "hooks.state", "mergeStrategy": "upsert", "value": trust}
            self._request("config/batchWrite", {"edits": [edit]})

    def _converse(self, workspace: Path, prompt: str, conversation: str | None) -> tuple[str, Json]:
        self._request("initialize", {"clientInfo": {"name": "hostgate", "version": "1"}})
        self._channel.send({"method": "initialized"})
        self._trust_hooks(workspace)
        method, which = ("thread/resume", {"threadId": conversation}) if conversation else ("thread/start", {})
        thread = self._request(method, which)["thread"]["id"]
        self._request("turn/start", {"threadId": thread, "input": [{"type": "text", "text": prompt}]})
        return thread, self._until(lambda message: message.get("method") == "turn/completed")["params"]["turn"]

    def turn(self, workspace: Path, prompt: str, conversation: str | None) -> Outcome:
        thread = ""
        try:
            thread, turn = self._converse(workspace, prompt, conversation)
            why = "" if turn["status"] == "completed" else f"The turn ended as {turn['status']}: {turn.get('error')}"
        except CommandError as error:
            why = str(error)
        except EOFError:
            why = "Codex ended before the turn did."
        except TimeoutError:
            why = f"Ended after {self._timeout:g} s without finishing."
        output = "\n".join(filter(None, (why, *map(json.dumps, self._said))))
        return Outcome(not why, thread, output, frozenset(self._failed_calls))

    def _only_waits(self) -> bool:
        """Codex idles for 2 s after it has stopped a server, even though the server and all else have ended."""
        with suppress(psutil.Error):
            stopped = any(one.status() == psutil.STATUS_ZOMBIE for one in psutil.Process(self._child.pid).children())
            return stopped and [one.pid for one in descendants()] == [self._child.pid]
        return False

    def end(self, *, hurry: bool) -> None:
        """Let Codex stop its servers and run its SessionEnd hooks."""
        self._channel.close()
        hurry = hurry and not self._has_end_hook
        wait_until(lambda: self._child.poll() is not None or (hurry and self._only_waits()), _END_SECONDS, 0.03)
        self._child.kill()
