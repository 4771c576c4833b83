"""Cases that hostgate runs inside DeepSeek Harness and OpenCode, on the plugin of test_deepseek_opencode.py."""

import json
import sys

from hostgate.core.turn import Call, Question, Setup
from hostgate.system.mcp import probe

HELLO = Question("Hello.")
SKILL = "---\nname: probe-skill\ndescription: Probes things.\n---\nBody.\n"
SERVER = """
import json, sys
results = {
    "initialize": {
        "protocolVersion": "2025-03-26", "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}
    },
    "tools/list": {"tools": [{"name": "ping", "inputSchema": {"type": "object"}}]},
}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": results[request["method"]]}), flush=True)
"""


def installed(lab, code=None):
    rig = lab.installed()
    rig.configure(Setup())
    if code is not None:
        (rig.plugin.root / "dist/index.mjs").write_text(code, encoding="utf-8")
    return rig


def test_a_conversation_reaches_the_plugin_whole_and_adds_no_text(lab):
    rig = installed(lab)
    skill = rig.plugin.data / "skills/probe-skill/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text(SKILL, encoding="utf-8")
    first = rig.ask(Question("--help", (Call("minute", {"query": "q"}), Call("boom", {"query": "q"}))))
    second = rig.ask(Question("/goal ü\n$HOME"), first.outcome.conversation)
    rig.stop()

    assert first.completed and second.completed, (first.outcome, second.outcome)
    assert [(call.tool, call.failed) for call in first.calls] == [("minute", False), ("boom", True)]
    assert first.calls[0].result == "60000 from the sibling"
    assert "probe-skill" in first.context
    assert (first.injected, second.injected, first.outside) == ("", "", ())
    assert "the probe starts" in first.log.read_text(encoding="utf-8")
    ended = json.loads((rig.plugin.data / "ended.json").read_bytes())
    assert ended["session"] == first.outcome.conversation
    assert [m["content"] for m in ended["messages"] if m["role"] == "user"] == ["--help", "/goal ü\n$HOME"]
    assert [m["failed"] for m in ended["messages"] if m["role"] == "tool"] == [False, True]
    assert ended["messages"][-1] == {"role": "assistant", "content": second.reply}


def test_an_import_error_is_not_loaded(lab):
    inspection = installed(lab, "throw new Error('broken at import')").ask(HELLO).inspection
    assert not inspection.loaded and "broken at import" in inspection.detail, inspection


def test_an_error_at_start_is_not_loaded(lab):
    inspection = installed(lab, "export default () => { throw new Error('broken at start') }").ask(HELLO).inspection
    assert not inspection.loaded and "broken at start" in inspection.detail, inspection


def test_a_module_with_no_plugin_is_not_loaded(lab):
    inspection = installed(lab, "export {}").ask(HELLO).inspection
    assert not inspection.loaded, inspection


def test_a_live_and_a_dead_mcp_server_are_told_apart(lab):
    rig = installed(lab)
    servers = {"live": [sys.executable, "-c", SERVER], "dead": [sys.executable, "-c", "pass"]}
    if lab.job.host.driver == "deepseek":
        rows = [
            {
                "id": name,
                "name": "@deepseek-ai/dsh-mcp-client",
                "config": {"serverName": name, "transport": "stdio", "command": command, "args": args},
            }
            for name, (command, *args) in servers.items()
        ]
        with (rig.plugin.root / "cordis.patch.yml").open("a", encoding="utf-8") as patch:
            patch.write(f"- insert: {json.dumps(rows)}\n")
    else:
        local = {name: {"type": "local", "command": argv} for name, argv in servers.items()}
        rig.host.configure(rig.profile, rig.plugin, None, {"mcp": local})
    turn = rig.ask(HELLO)
    found = {server.name: server for server in turn.inspection.mcp}
    assert {name: server.state for name, server in found.items()} == {"live": "connected", "dead": "failed"}
    assert turn.tool("ping"), [tool.name for tool in turn.added_tools]
    assert list(probe(rig.profile, found["live"]).tools) == ["ping"]


def test_uninstall_takes_the_tools_away(lab):
    rig = installed(lab)
    rig.uninstall()
    turn = rig.ask(HELLO)
    assert turn.completed and not turn.added_tools
