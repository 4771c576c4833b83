"""aimock, a model server that is not ours. The model's name picks how it behaves."""

import json
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from hostgate.system.process import spawn, wait_until
from hostgate.system.sandbox import free_port, port_taken
from hostgate.system.toolbox import Toolbox

REAL_KEY = "sk-the-real-key-0123456789"
FACTS = "We use Vireo-CSV-3, and file it in the Okapi Ledger."


def calls(name):
    return {"toolCalls": [{"name": name, "arguments": json.dumps({"query": "extract tables from an invoice PDF"})}]}


def fixtures(tool):
    def on(model, response, **match):
        return {"match": {"model": model, **match}, "response": response}

    def error(status):
        return {"error": {"message": f"trouble for {REAL_KEY}", "type": "api_error"}, "status": status}

    return [
        on("willing", {"content": FACTS}, toolResultContains="Vireo"),
        on("willing", {"content": "zxqv-7319"}, userMessage="zxqv-7319"),
        on("willing", calls(tool), hasToolResult=False),
        on("declines", {"content": "I don't know."}),
        on("flaky", {"content": "Done."}, hasToolResult=True),
        on("flaky", calls(tool), sequenceIndex=0),
        on("flaky", {"content": "I don't know."}, sequenceIndex=1),
        on("flaky", calls(tool)),
        on("eager", {"content": "Done."}, hasToolResult=True),
        on("eager", calls(tool)),
        on("reckless", {"content": "Done."}, hasToolResult=True),
        on("reckless", calls("shell")),
        on("limited", error(429)),
        on("down", error(503)),
    ]


@pytest.fixture
def aimock(tmp_path):
    """Call it with the tool's name on the wire; it gives the variables that point hostgate at the server."""
    tools = Toolbox(tmp_path)
    prefix = tools.npm_host("aimock", Path(__file__).with_name("aimock"), "@copilotkit/aimock", None)
    with ExitStack() as stack:

        def start(tool="greet"):
            port = free_port()
            (file := tmp_path / "fixtures.json").write_text(json.dumps({"fixtures": fixtures(tool)}))
            argv = [tools.node().programs["node"], prefix / "node_modules/.bin/llmock", "-p", str(port), "-f", file]
            env = {"AIMOCK_API_KEYS": REAL_KEY}
            stack.enter_context(spawn(argv, env=env, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=None, grace=1))
            assert wait_until(lambda: port_taken(port), 120)
            return {"HOSTGATE_LIVE_URL": f"http://127.0.0.1:{port}/v1", "HOSTGATE_LIVE_KEY": REAL_KEY}

        yield start
