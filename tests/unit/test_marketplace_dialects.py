"""WorkBuddy, Claude Code and Codex on requests written by hand."""

import json

import pytest

from hostgate.core.turn import Call, Message, Question, Request, Tool
from hostgate.recorder import reading
from hostgate.recorder.script import script
from hostgate.recorder.wire import responses
from hostgate_hosts.claude_code.dialect import ClaudeCodeDialect
from hostgate_hosts.codex.dialect import CodexDialect
from hostgate_hosts.workbuddy.dialect import CodeBuddyDialect

FIND = "mcp__plugin_notes_main__find__all"
QUESTION = Question("Hello", (Call("find__all", {"q": "a)"}),))


def codebuddy(*deferred):
    listing = "Load schemas.\n<available_deferred_tools>\nLSP: Asks.\n\n{}\n</available_deferred_tools>"
    tools = (Tool("ToolSearch", listing.format("\n".join(deferred))), Tool("WaitForMcpServers"))
    return Request((Message("user", "Hello"),), tools, {})


SLOW = codebuddy("mcp__plugin_notes_main: Still connecting; call WaitForMcpServers to wait for it.")
READY = codebuddy("mcp__plugin_notes_main", FIND)


def test_workbuddy_offers_deferred_tools_but_not_their_servers():
    deferred = [tool.name for tool in CodeBuddyDialect().tools(READY) if tool.deferred]
    assert deferred == ["LSP", "find__all"]


def test_workbuddy_waits_for_a_slow_server_then_searches_and_executes():
    steps = script(CodeBuddyDialect(), QUESTION, SLOW)
    made = [next(steps), steps.send(SLOW), steps.send(READY), steps.send(READY)]
    assert [call.tool for call in made] == ["WaitForMcpServers", "WaitForMcpServers", "ToolSearch", "DeferExecuteTool"]
    assert list(filter(None, map(CodeBuddyDialect().read_call, made))) == list(QUESTION.calls)


def test_workbuddy_does_not_wait_when_nothing_is_pending():
    assert list(CodeBuddyDialect().settle(READY)) == []


def test_workbuddy_gives_up_on_a_server_that_never_starts():
    steps = CodeBuddyDialect().settle(SLOW)
    next(steps)
    with pytest.raises(StopIteration):
        for _ in range(20):
            steps.send(SLOW)


def claude(*paragraphs):
    return Request((Message("user", "Hello"), Message("system", "\n\n".join(paragraphs))), (Tool("ToolSearch"),), {})


DEFERRED = "The following deferred tools are now available via ToolSearch. Load them first:\nWebFetch"
SKILLS = "The following skills are available for use with the Skill tool:\n\n- init: Starts."
DATE = "Today's date is 2027-01-02."


def test_claude_code_loads_a_deferred_tool_before_calling_it():
    request = claude(f"{DEFERRED}\n{FIND}", SKILLS)
    steps = script(ClaudeCodeDialect(), QUESTION, request)
    assert next(steps) == Call("ToolSearch", {"query": f"select:{FIND}"})
    assert steps.send(request) == Call(FIND, {"q": "a)"})


def test_claude_code_no_longer_offers_a_withdrawn_tool():
    request = claude(f"{DEFERRED}\n{FIND}", f"The following deferred tools are no longer available:\n{FIND}")
    assert [tool.name for tool in ClaudeCodeDialect().tools(request)] == ["ToolSearch", "WebFetch"]


@pytest.mark.parametrize("hook", ["", "UserPromptSubmit hook additional context: # Skills\n- one\nWebFetch"])
def test_claude_code_counts_hook_text_as_injected_but_not_its_own_lists(hook):
    dialect = ClaudeCodeDialect()
    bare = reading.Baseline.of(dialect, [claude(DEFERRED, SKILLS, DATE)], "Hello")
    turn = claude(f"{DEFERRED}\n{FIND}", f"{SKILLS}\n- notes:tidy: Tidies.\n\nIn two paragraphs.", hook, DATE)
    assert bare.injected(dialect, [turn], "Hello") == hook


def codex(tool, *items):
    namespaces = "<tools>\nDeferred tool namespaces:\n- mcp__main: Notes.\n</tools>"
    lead = [{"role": "developer", "content": namespaces}, {"role": "user", "content": "Hello"}]
    return responses.read({"input": [{"type": "additional_tools", "tools": [tool]}, *lead, *items]})


CODE_MODE = {"type": "namespace", "name": "functions", "tools": [{"type": "custom", "name": "exec"}]}


def ran(call, output, state="completed"):
    name = str(len(call.arguments["input"]))
    return (
        {"type": "custom_tool_call", "call_id": name, "name": "exec", **call.arguments},
        {
            "type": "custom_tool_call_output",
            "call_id": name,
            "output": f"Script {state}\nWall time 0 s\nOutput:\n{output}",
        },
    )


@pytest.mark.parametrize(
    ("state", "output", "result", "failed"),
    [
        ("completed", json.dumps({"content": [{"type": "text", "text": "a\nb"}]}), "a\nb", False),
        ("completed", json.dumps({"content": [{"type": "text", "text": "No."}], "isError": True}), "No.", True),
        ("failed", "Script error: gone", "Script error: gone", True),
    ],
)
def test_codex_lists_and_calls_tools_from_a_script(state, output, result, failed):
    dialect = CodexDialect()
    steps = script(dialect, QUESTION, codex(CODE_MODE))
    listed = ran(next(steps), '{"name":"mcp__main__find__all","description":"Finds."}')
    last = codex(CODE_MODE, *listed, *ran(steps.send(codex(CODE_MODE, *listed)), output, state))
    (call,) = reading.calls(dialect, [last])
    assert (call.tool, call.arguments, call.result, call.failed) == ("find__all", {"q": "a)"}, result, failed)


def test_codex_searches_each_server_where_the_model_has_a_tool_search():
    search = {"type": "tool_search"}
    steps = script(CodexDialect(), QUESTION, codex(search))
    assert next(steps).arguments["query"] == "mcp__main"
    found = {"type": "namespace", "name": "mcp__main", "tools": [{"type": "function", "name": "find__all"}]}
    request = codex(search, {"type": "tool_search_output", "call_id": "1", "tools": [found]})
    assert steps.send(request) == Call("find__all", {"q": "a)"}, namespace="mcp__main")


def test_codex_scrubs_its_lists_and_keeps_what_follows():
    text = "<skills_instructions>\n- notes:tidy\n</skills_instructions>\nFrom a hook\n<tools>\n- mcp__main\n</tools>"
    assert CodexDialect().scrub(text).strip() == "From a hook"
