"""The recorder as the official clients see it. They validate strictly, and their stream helpers rebuild each answer."""

import json

import anthropic
import openai
import pytest

from hostgate.core.turn import Call, Question
from hostgate.recorder import reading
from hostgate.recorder.dialect import Dialect
from hostgate.recorder.server import Recorder
from hostgate.recorder.serving import Servers

PROMPT = 'Où est "la" clé?\n\ndata: [DONE]'
ARGUMENTS = {"query": "clé \N{KEY}", "filter": {"tags": ["a", "b"]}}
SCHEMA = {"type": "object"}
USER = {"role": "user", "content": PROMPT}
CLIENT = {"api_key": "made-up", "max_retries": 0, "_strict_response_validation": True}


@pytest.fixture(scope="module")
def recorder():
    with Servers() as servers:
        yield Recorder(servers, Dialect())


@pytest.fixture(scope="module")
def clients(recorder):
    with (
        openai.OpenAI(
            base_url=f"{recorder.url}/v1", http_client=openai.DefaultHttpxClient(trust_env=False), **CLIENT
        ) as one,
        anthropic.Anthropic(
            base_url=recorder.url, http_client=anthropic.DefaultHttpxClient(trust_env=False), **CLIENT
        ) as other,
    ):
        yield one, other


def chat(clients, streamed):
    """Like its two neighbours: act as a host until the model replies. Gives the calls and the reply."""
    api, messages, calls = clients[0].chat.completions, [{"role": "system", "content": "Be brief."}, USER], []
    tools = [{"type": "function", "function": {"name": "lookup", "description": "Looks up.", "parameters": SCHEMA}}]
    while True:
        if streamed:
            with api.stream(
                model="m", messages=messages, tools=[{**tools[0], "function": tools[0]["function"] | {"strict": True}}]
            ) as stream:
                deltas = "".join(event.delta for event in stream if event.type == "content.delta")
                (choice,) = stream.get_final_completion().choices
            assert deltas == (choice.message.content or "")
        else:
            (choice,) = api.create(model="m", messages=messages, tools=tools).choices
        if choice.finish_reason == "stop":
            return calls, choice.message.content
        (call,) = choice.message.tool_calls
        calls.append((call.function.name, json.loads(call.function.arguments)))
        messages += [choice.message.to_dict(), {"role": "tool", "tool_call_id": call.id, "content": "Found."}]


def respond(client, streamed, **request):
    if not streamed:
        return client.responses.create(model="m", **request)
    with client.responses.stream(model="m", **request) as stream:
        deltas = "".join(event.delta for event in stream if event.type.endswith(".delta"))
        response = stream.get_final_response()
    (item,) = response.output
    assert deltas == (item.arguments if item.type == "function_call" else response.output_text)
    return response


def responses(clients, streamed):
    items, calls = [USER], []
    tools = [{"type": "function", "name": "lookup", "description": "Looks up.", "parameters": SCHEMA}]
    while True:
        response = respond(clients[0], streamed, instructions="Be brief.", input=items, tools=tools)
        (item,) = response.output
        if item.type == "message":
            return calls, response.output_text
        calls.append((item.name, json.loads(item.arguments)))
        items += [item.to_dict(), {"type": "function_call_output", "call_id": item.call_id, "output": "Found."}]


def messages(clients, streamed):
    api, history, calls = clients[1].messages, [USER], []
    tools = [{"name": "lookup", "description": "Looks up.", "input_schema": SCHEMA}]
    request = {"model": "m", "max_tokens": 100, "system": "Be brief.", "messages": history, "tools": tools}
    while True:
        if streamed:
            with api.stream(**request) as stream:
                deltas = "".join(stream.text_stream)
                message = stream.get_final_message()
            assert deltas == getattr(message.content[0], "text", "")
        else:
            message = api.create(**request)
        (block,) = message.content
        if message.stop_reason == "end_turn":
            return calls, block.text
        calls.append((block.name, block.input))
        result = {"type": "tool_result", "tool_use_id": block.id, "content": [{"type": "text", "text": "Found."}]}
        history += [{"role": "assistant", "content": [block.to_dict()]}, {"role": "user", "content": [result]}]


each_way = pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])
each_protocol = pytest.mark.parametrize("converse", [chat, responses, messages])


@each_way
@each_protocol
def test_a_client_reads_the_reply(recorder, clients, converse, streamed):
    with recorder.record(Question(PROMPT)) as seen:
        assert converse(clients, streamed) == ([], f"I received: {PROMPT}")
    (request,) = seen.requests
    assert [(message.role, message.text) for message in request.messages] == [("system", "Be brief."), ("user", PROMPT)]
    assert [(tool.name, tool.description) for tool in request.tools] == [("lookup", "Looks up.")]


@each_way
@each_protocol
def test_a_client_runs_the_tool_and_the_recorder_reads_its_result(recorder, clients, converse, streamed):
    with recorder.record(Question(PROMPT, (Call("lookup", ARGUMENTS), Call("not_offered")))) as seen:
        assert converse(clients, streamed) == ([("lookup", ARGUMENTS)], f"I received: {PROMPT}\nFound.")
    (call,) = reading.calls(Dialect(), seen.requests)
    assert (call.tool, call.arguments, call.result, call.failed) == ("lookup", ARGUMENTS, "Found.", False)


@each_way
@pytest.mark.parametrize(
    ("tool", "call", "expected"),
    [
        (
            {"type": "namespace", "name": "mcp__notes", "tools": [{"type": "function", "name": "find"}]},
            Call("find"),
            {"type": "function_call", "namespace": "mcp__notes", "name": "find", "arguments": "{}"},
        ),
        (
            {"type": "custom", "name": "exec"},
            Call("exec", {"input": "text(1)"}),
            {"type": "custom_tool_call", "name": "exec", "input": "text(1)"},
        ),
        (
            {"type": "tool_search", "execution": "client"},
            Call("tool_search", {"query": "notes"}),
            {"type": "tool_search_call", "execution": "client", "arguments": {"query": "notes"}},
        ),
    ],
    ids=["namespace", "custom", "search"],
)
def test_each_kind_of_responses_tool_gets_its_own_kind_of_call(recorder, clients, streamed, tool, call, expected):
    with recorder.record(Question(PROMPT, (call,))):
        (item,) = respond(clients[0], streamed, input=PROMPT, tools=[tool]).output
    assert expected.items() <= item.to_dict().items()
