"""Reading OpenClaw's requests and logs."""

import json

import pytest

from hostgate.core.errors import InputError
from hostgate.core.host import Wanted
from hostgate.core.turn import Call, Message, Question, Request, Tool
from hostgate.recorder.reading import Baseline
from hostgate.recorder.script import script
from hostgate.system.files import write_json
from hostgate.system.toolbox import Toolbox
from hostgate_hosts.openclaw import OpenClaw1
from hostgate_hosts.openclaw.dialect import OpenClawDialect
from hostgate_hosts.openclaw.gateway import without_reply
from hostgate_hosts.openclaw.loading import folder, inspection

DIALECT = OpenClawDialect()
SKILL = "  <skill>\n    <name>guide</name>\n    <description>How.</description>\n  </skill>\n"


def request(*more, listed="", deferred="", skills="", user="Hello", tools=("read", "tool_call")):
    system = (
        f"## Tooling\nCall them as listed.\n- read: Reads\n{listed}### Deferred Tool Schemas\n"
        f"Available deferred-schema tools:\n- canvas (core): Draws.\n{deferred}\n"
        f"<available_skills>\n{skills}</available_skills>\n"
    )
    messages = (Message("system", system), Message("user", f"[Sat 2027-01-02 12:43 UTC] {user}"), *more)
    return Request(messages, tuple(map(Tool, tools)), {})


def injected(turn):
    return Baseline.of(DIALECT, [request()], "Hello").injected(DIALECT, [turn], "Hello")


def test_lists_of_tools_and_skills_are_not_injected_text():
    assert injected(request(listed="- find\n", deferred="- look (mine): Looks.\n", skills=SKILL)) == ""


def test_a_plugins_text_is_kept_whole_even_if_it_is_a_list():
    assert injected(request(user="# Found\n- one: first\n\nHello")) == "# Found\n- one: first"


def test_deferred_tools_are_offered_only_where_they_can_be_called():
    directory = "- look (mine): Looks: far.\n- bare\n"
    offered = {tool.name: tool.description for tool in DIALECT.tools(request(deferred=directory)) if tool.deferred}
    assert offered == {"canvas": "Draws.", "look": "Looks: far.", "bare": ""}
    assert [tool.name for tool in DIALECT.tools(request(deferred=directory, tools=["read"]))] == ["read"]


def test_the_scripted_model_looks_a_deferred_tool_up_and_then_calls_it():
    first = request(deferred="- look (mine): Loo...\n")
    steps = script(DIALECT, Question("Hello", (Call("look", {"query": "x"}),)), first)
    assert next(steps) == Call("tool_describe", {"id": "look"})
    second = request(
        Message("assistant", calls=(Call("tool_describe", id="a"),)),
        Message("tool", json.dumps({"name": "look", "description": "Looks far."}), call_id="a"),
        deferred="- look (mine): Loo...\n",
    )
    assert Tool("look", "Looks far.", deferred=True) in DIALECT.tools(second)
    assert steps.send(second) == Call("tool_call", {"id": "look", "args": {"query": "x"}})


def test_a_deferred_call_reads_as_the_plugin_saw_it():
    answer = json.dumps({"tool": {"name": "look"}, "result": {"content": [{"type": "text", "text": "a\nb"}]}})
    call = Call("tool_call", {"id": "openclaw:mine:look", "args": {"query": "x"}}, result=answer)
    assert DIALECT.read_call(call) == Call("look", {"query": "x"}, result="a\nb")
    assert DIALECT.read_call(Call("tool_describe", {"id": "look"})) is None


@pytest.mark.parametrize("tool", ["look", "tool_call"])
def test_a_tool_that_threw_has_failed(tool):
    thrown = json.dumps({"status": "error", "tool": tool, "error": "no"})
    assert DIALECT.read_call(Call(tool, {"id": "look"}, result=thrown)).failed
    assert not DIALECT.read_call(Call(tool, {"id": "look"}, result="[]")).failed


def test_the_models_reply_is_kept_out_of_the_log():
    warning = "2027-01-02T14:04:13.900+00:00 [plugins] hub failed\n"
    printed = f"{warning}2027-01-02T14:04:14.010+00:00 I received: x\nhub failed\n"
    assert without_reply(printed, "I received: x\nhub failed") == warning


LOADING = "[plugins] loading mine from /x/index.js"
FAILED = '[plugins] mine failed to load from /x/index.js: Error: "boom"'
LISTED = "http server listening (2 plugins: browser, mine; 0.9s)"
UNLISTED = "http server listening (2 plugins: mine-too, not-mine; 0.9s)"


@pytest.mark.parametrize(
    ("said", "loaded", "detail"),
    [
        ([LOADING, LISTED], True, "browser, mine"),
        ([LOADING, LISTED, "[plugins] mine failed to reach the hub"], True, "browser, mine"),
        ([UNLISTED, LOADING], True, "loading mine"),
        ([LOADING, FAILED, UNLISTED], False, "boom"),
        ([LOADING, LISTED, LOADING, FAILED], False, "boom"),
        ([LOADING, UNLISTED], False, "not-mine"),
        ([UNLISTED], False, "never tried"),
    ],
)
def test_loaded_is_the_gateways_last_word(tmp_path, said, loaded, detail):
    log = tmp_path / "debug.log"
    log.write_text("".join(json.dumps({"message": line}) + "\n" for line in said), encoding="utf-8")
    found = inspection(log, "mine")
    assert found.loaded is loaded
    assert detail in found.detail


def test_a_version_of_the_other_generation_is_refused_with_the_right_host(tmp_path):
    with pytest.raises(InputError, match="belongs to the host openclaw-2"):
        OpenClaw1().provision(Toolbox(tmp_path), Wanted(version="2026.8.1"))


def test_a_plugin_is_found_by_its_manifest_and_a_linked_copy_comes_first(tmp_path):
    installed, linked, other = tmp_path / "extensions/renamed", tmp_path / "linked", tmp_path / "other"
    for place, name in ((installed, "mine"), (linked, "mine"), (other, "theirs")):
        write_json(place / "openclaw.plugin.json", {"id": name})
    assert folder("mine", tmp_path, [other]) == installed
    assert folder("mine", tmp_path, [other, linked]) == linked
