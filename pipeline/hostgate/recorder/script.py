"""The scripted model. It knows neither the fixture facts nor the expected verdict."""

from collections.abc import Generator

from hostgate.core.text import excerpt
from hostgate.core.turn import Call, Question, Request, same_tool
from hostgate.recorder.dialect import Dialect

Script = Generator[Call, Request, str | None]


def script(dialect: Dialect, question: Question, request: Request) -> Script:
    """Call each tool of the question that the host offers, then reply by quoting what arrived.

    For a live question it only waits for the host's tools, and returns None to hand over to the model.
    """
    request = yield from dialect.settle(request)
    if question.live:
        return None
    for call in question.calls:
        if tool := next((tool for tool in dialect.tools(request) if same_tool(tool.name, call.tool)), None):
            request = yield from dialect.call(request, tool, call.arguments)
    results = [message.text for message in request.current if message.role == "tool"] if question.calls else []
    return "I received: " + excerpt("\n".join([question.prompt, *results]), 2000)
