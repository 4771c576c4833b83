"""Recorder and relay between the official clients and aimock, in each protocol, streamed and not."""

import json
import tempfile
from contextlib import contextmanager
from pathlib import Path

import anthropic
import openai
import pytest

from hostgate.core.errors import MachineError, NotRunError
from hostgate.core.turn import Question
from hostgate.core.upstream import Upstream
from hostgate.recorder.dialect import Dialect
from hostgate.recorder.live import LiveModel
from hostgate.recorder.relay import Budget, RelayLink, relay
from hostgate.recorder.replies import Reply
from hostgate.recorder.server import Recorder
from hostgate.recorder.serving import Servers
from hostgate.system.sandbox import free_port

MADE_UP = "made-up-key"
SCHEMA = {"type": "object"}
NAMES = ("greet", "shell")
PROMPT = [{"role": "user", "content": "Hi"}]


def chat(url, stream):
    tools = [{"type": "function", "function": {"name": name, "parameters": SCHEMA}} for name in NAMES]
    api = openai.OpenAI(base_url=f"{url}/v1", api_key=MADE_UP).chat.completions
    if stream:
        with api.stream(model="m", messages=PROMPT, tools=tools) as events:
            answer = events.get_final_completion()
    else:
        answer = api.create(model="m", messages=PROMPT, tools=tools)
    return [call.function.name for call in answer.choices[0].message.tool_calls or ()]


def responses(url, stream):
    tools = [{"type": "function", "name": name, "parameters": SCHEMA} for name in NAMES]
    answer = openai.OpenAI(base_url=f"{url}/v1", api_key=MADE_UP).responses.create(
        model="m", input=PROMPT, tools=tools, stream=stream
    )
    output = [event.item for event in answer if event.type == "response.output_item.done"] if stream else answer.output
    return [item.name for item in output if item.type == "function_call"]


def messages(url, stream):
    given = {"model": "m", "max_tokens": 9, "messages": PROMPT}
    given["tools"] = [{"name": name, "input_schema": SCHEMA} for name in NAMES]
    api = anthropic.Anthropic(base_url=url, api_key=MADE_UP).messages
    if stream:
        with api.stream(**given) as events:
            answer = events.get_final_message()
    else:
        answer = api.create(**given)
    return [block.name for block in answer.content if block.type == "tool_use"]


@contextmanager
def turn(env, model, budget=None):
    upstream = Upstream(env["HOSTGATE_LIVE_URL"], env["HOSTGATE_LIVE_KEY"], "URL", model=model)
    with tempfile.TemporaryDirectory() as folder, Servers() as servers:
        servers.serve_socket(relay({"m": upstream}, budget or Budget(9, 10**6)), Path(folder, "s"))
        recorder = Recorder(servers, Dialect(), LiveModel(RelayLink(Path(folder, "s"), "m", MADE_UP), model))
        with recorder.record(Question("Hi", live=True), forbidden={"shell"}) as exchange:
            yield recorder.url, exchange


@pytest.mark.parametrize("stream", [False, True], ids=["plain", "streamed"])
@pytest.mark.parametrize("ask", [chat, responses, messages])
def test_each_protocol(aimock, ask, stream):
    env, budget = aimock(), Budget(9, 1)
    with turn(env, "eager", budget) as (url, exchange):
        assert (ask(url, stream), exchange.reply) == (["greet"], None)
    with pytest.raises(NotRunError, match="budget is spent"), turn(env, "eager", budget) as (url, _):
        ask(url, stream)
    with turn(env, "declines") as (url, exchange):
        assert (ask(url, stream), exchange.reply) == ([], "I don't know.")
    with turn(env, "reckless") as (url, exchange):
        assert (ask(url, stream), exchange.refused) == (["not_allowed"], ["shell"])
    outage = f"http://127.0.0.1:{free_port()}"
    for status, model, change in (
        (429, "limited", {}),
        (503, "down", {}),
        (401, "eager", {"HOSTGATE_LIVE_KEY": "a-wrong-key"}),
        (502, "eager", {"HOSTGATE_LIVE_URL": outage}),
    ):
        with pytest.raises(MachineError, match=f"HTTP {status}") as error, turn(env | change, model) as (url, _):
            ask(url, stream)
        assert not any(secret in str(error.value) for secret in (*env.values(), outage))


@pytest.mark.parametrize(
    "event",
    [
        {"choices": [{"delta": {"content": "cut sh"}}]},
        {"type": "error", "error": {"type": "overloaded_error"}},
        {"type": "response.failed", "response": {"status": "failed", "error": {"code": "server_error"}}},
        {"choices": [7]},
    ],
)
def test_a_stream_that_breaks_off_is_no_reply(event):
    with pytest.raises(ValueError, match="the reply"):
        Reply(f"data: {json.dumps(event)}\n\n")
