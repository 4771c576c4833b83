"""From a plugin's MCP declaration to a launched server, and what the probe sees of one."""

import json
import sys
from pathlib import Path

import pytest

from hostgate.core.host import Installation, McpServer
from hostgate.system import mcp as client
from hostgate.system.files import write_json
from hostgate.system.process import Result
from hostgate.system.profile import Profile
from hostgate_hosts.claude_code import ClaudeCode
from hostgate_hosts.workbuddy import WorkBuddy

SERVER = """
import json, os, sys, time
for line in sys.stdin:
    asked = json.loads(line)
    if "id" in asked:
        page = {"tools": [{"name": os.environ.get("LEAK", "second")}]}
        result = page if asked["params"].get("cursor") else {"tools": [{"name": "first"}], "nextCursor": "2"}
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": result}), flush=True)
        if asked["params"].get("cursor"):
            exec(sys.argv[1])
exec(sys.argv[2])
"""


@pytest.fixture
def profile(tmp_path):
    installation = Installation(executable=Path("host"), prefix=tmp_path, version="1")
    made = Profile(tmp_path, installation, "http://127.0.0.1:1", "made-up", 60, None, {"LEAK": "inherited"})
    made.workspace.mkdir()
    return made


def probe(profile, after_list="", at_end=""):
    argv = (sys.executable, "-IS", "-c", SERVER, after_list, at_end)
    return client.probe(profile, McpServer("notes", "connected", argv=argv))


def test_the_probe_lists_every_page_and_passes_on_no_other_variable(profile):
    report = probe(profile)
    assert (report.tools, report.stray_lines, report.alive, report.ends_with_stdin) == (
        ["first", "second"],
        [],
        True,
        True,
    )


def test_the_probe_sees_an_exit_after_the_list(profile):
    assert not probe(profile, after_list="sys.exit()").alive


@pytest.mark.parametrize("line", ["ready", '{"id": 1, "level": "info"}', "[]"])
def test_the_probe_keeps_a_line_that_is_no_json_rpc(profile, line):
    assert probe(profile, after_list=f"print({line!r}, flush=True)").stray_lines == [line]


def test_the_probe_sees_a_server_outlive_its_stdin(profile, monkeypatch):
    monkeypatch.setattr(client, "_EXIT_SECONDS", 0.1)
    report = probe(profile, at_end="time.sleep(60)")
    assert report.alive and not report.ends_with_stdin


def installed(host, profile, servers, **manifest):
    plugin = host.placement(profile, "notes@my.market", profile.root / "cached copy")
    write_json(plugin.root / host.layout.manifests[0], {"name": "notes", **manifest})
    (plugin.root / ".mcp.json").write_text(json.dumps({"mcpServers": servers}), encoding="utf-8-sig")
    return plugin


def inspect_workbuddy(profile, servers, *lines, **manifest):
    host = WorkBuddy()
    plugin = installed(host, profile, servers, **manifest)
    log = profile.root / "log"
    log.write_text("\n".join(("Loaded plugin components for notes@my.market: 1 hook(s)", *lines)), encoding="utf-8")
    return plugin, host.inspect(profile, plugin, host.outcome(Result((), 0, "", "")), log)


def test_a_declaration_is_expanded_as_the_host_does(profile):
    declaration = {
        "command": "${CLAUDE_PLUGIN_ROOT}/run",
        "args": ["${PLUGIN_DATA}", "${UNSET:-fallback}", "${UNSET}"],
        "env": {"MINE": "${LEAK}"},
    }
    plugin, found = inspect_workbuddy(profile, {"web": {"url": "http://x"}}, mcpServers={"main": declaration})
    web, main = found.mcp
    assert plugin.data == profile.home / ".workbuddy-ai/plugins/data/notes-my-market"
    assert main.argv == (f"{plugin.root}/run", str(plugin.data), "fallback", "${UNSET}")
    assert (main.env["MINE"], main.env["CODEBUDDY_PLUGIN_DATA"]) == ("inherited", str(plugin.data))
    assert (main.cwd, web.argv) == (profile.workspace, ())


@pytest.mark.parametrize(
    ("server", "line", "loaded"),
    [
        ({"command": "run"}, "doConnect OK: server=plugin:notes:main", True),
        ({"command": "run"}, "doConnect FAIL: server=plugin:notes:main", False),
        ({"url": "http://x"}, "doConnect FAIL: server=plugin:notes:main", True),
        ({"url": "http://x"}, "[HookExecutor] abnormal exit pid=7 code=1 elapsed=9ms timedOut=false", False),
        ({"url": "http://x"}, "[HookExecutor] abnormal exit pid=7 code=0 elapsed=2000ms timedOut=false", True),
    ],
)
def test_a_plugin_has_not_loaded_if_its_own_code_dies(profile, server, line, loaded):
    assert inspect_workbuddy(profile, {"main": server}, line)[1].loaded is loaded


def test_servers_are_found_in_the_mcp_folder_and_in_the_hosts_own_word(profile):
    write_json(profile.root / "cached copy/mcp/one.json", {"mcpServers": {"main": {"command": "run"}}})
    _, found = inspect_workbuddy(profile, {}, "doConnect FAIL: server=plugin:notes:bundle", "doConnect OK: server=main")
    states = {server.name: (server.state, server.argv) for server in found.mcp}
    assert states == {"plugin:notes:bundle": ("failed", ()), "plugin:notes:main": ("connected", ("run",))}


def test_an_outcome_names_failed_calls_and_holds_no_traffic():
    result = {"type": "tool_result", "tool_use_id": "7", "is_error": True, "content": "secret"}
    events = [
        {"type": "system", "subtype": "hook_response", "stdout": "secret", "stderr": "warned"},
        {"type": "user", "message": {"content": [result]}},
        {"type": "result", "is_error": False, "result": "secret", "session_id": "s"},
    ]
    outcome = ClaudeCode().outcome(Result((), 0, "\n".join(map(json.dumps, events)), ""))
    assert (outcome.completed, outcome.conversation, outcome.failed_calls) == (True, "s", {"7"})
    assert "warned" in outcome.output and "secret" not in outcome.output


@pytest.mark.parametrize("stdout", ["", '{"type": "result", "subtype": "success", "is_error": true}'])
def test_exit_0_alone_is_no_completed_turn(stdout):
    assert not WorkBuddy().outcome(Result((), 0, stdout, "")).completed
