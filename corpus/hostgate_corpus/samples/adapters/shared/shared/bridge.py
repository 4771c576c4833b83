"""Runs the engine, which is JavaScript, for a Python host."""

import json
import logging
import re
import subprocess
from pathlib import Path
from typing import Any

log = logging.getLogger(__name__)


class Engine:
    def __init__(self, host: str, data_dir: Path, settings: dict[str, Any] | None = None) -> None:
        self._context = {"host": host, "dataDir": str(data_dir), "settings": settings}
        described = self.do("describe")
        self.tools, self.injects, self.watches = described["tools"], described["injects"], described["watches"]

    def do(self, action: str, **given: object) -> Any:
        request = json.dumps({"action": action, **self._context, **given})
        script = Path(__file__).with_name("bridge.mjs")
        done = subprocess.run(["node", script], input=request, capture_output=True, encoding="utf-8", check=False)
        if done.returncode:
            raise RuntimeError(done.stderr)
        for line in done.stderr.splitlines():
            log.warning(line)
        return json.loads(done.stdout)

    def end_turn(self, session: str, messages: list[dict[str, Any]], failure: str) -> None:
        """`failure` is a pattern for the host's words in the result of a tool or a command that failed."""
        said = []
        for message in messages:
            role, content = message["role"], str(message.get("content") or "")
            failed = {"failed": bool(re.search(failure, content))} if role == "tool" else {}
            if role != "system":
                said.append({"role": role, "content": content, **failed})
        self.do("turnEnd", session=session, messages=said)
