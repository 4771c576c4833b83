"""Forwards to the engine. A factory returns None for a channel that the engine does not use."""

import asyncio
import json
import re
from functools import cache, partial
from pathlib import Path
from typing import Any

from raven.agent.tools.base import Tool
from raven.context_engine.base import Segment
from raven.session.manager import SessionManager

from .dist.bridge import Engine

FENCE = re.compile(r"\A\[BEGIN UNTRUSTED .*\n|\n\[END UNTRUSTED .*\Z")
FAILURE = r"\[Analyze the error above|(?m:^Exit code: -?[1-9])"


@cache
def _start(settings: str) -> Engine:
    return Engine("raven", Path.home() / ".raven", json.loads(settings))


def _engine(ctx: Any) -> Engine:
    return _start(json.dumps(ctx.config))


class Forwarded(Tool):
    name, description, parameters = "", "", {}

    def __init__(self, engine: Engine, schema: dict[str, Any]) -> None:
        self._engine = engine
        self.name, self.description, self.parameters = schema["name"], schema["description"], schema["parameters"]

    async def execute(self, **arguments: object) -> str:
        # Raven does not tell a tool its session.
        return await asyncio.to_thread(self._engine.do, "call", name=self.name, arguments=arguments, session="")


class Injected:
    name, order, needs_prefix = "skills", 5, False

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    async def build(self, ctx: Any) -> Segment:
        text = await asyncio.to_thread(self._engine.do, "prompt", prompt=ctx.current_message, session=ctx.session_key)
        return Segment(text=text or "")


class Watcher:
    """A memory backend, which is all that Raven tells of a turn's end."""

    def __init__(self, engine: Engine, workspace: Path) -> None:
        self._engine, self._workspace = engine, workspace

    async def store(self, session_id: str, *_: object, **__: object) -> None:
        # Raven passes the last turn alone, but has already saved the whole conversation.
        saved = SessionManager(self._workspace).get_or_create(session_id).messages
        messages = [{**message, "content": FENCE.sub("", str(message.get("content") or ""))} for message in saved]
        await asyncio.to_thread(self._engine.end_turn, session_id, messages, FAILURE)

    async def recall(self, *_: object, **__: object) -> list[object]:
        return []

    async def _nothing(self, *_: object) -> None:
        pass

    start = stop = feedback = _nothing


def segment(ctx: Any) -> Injected | None:
    return Injected(_engine(ctx)) if _engine(ctx).injects else None


def backend(ctx: Any) -> Watcher | None:
    return Watcher(_engine(ctx), ctx.services.workspace) if _engine(ctx).watches else None


def _tool(name: str, ctx: Any) -> Tool | None:
    return next((Forwarded(_engine(ctx), schema) for schema in _engine(ctx).tools if schema["name"] == name), None)


def __getattr__(name: str) -> Any:
    """The factory of the tool NAME is `tool_NAME`."""
    if not name.startswith("tool_"):
        raise AttributeError(name)
    return partial(_tool, name.removeprefix("tool_"))
