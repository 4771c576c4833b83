"""The `[capture]` table."""

import re
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from hostgate.core.model import Json, Model
from hostgate.core.target import Text

Seconds = Annotated[float, Field(gt=0, le=600)]


class ToolCall(Model):
    tool: Text
    arguments: Json = {}
    returns: re.Pattern[str] | None = None  # many tools report a failure as an ordinary result
    title: Text | None = None  # of the thread that it saves, which tells the tool's work from a hook's


class Replay(Model):
    command: Text
    input: Json = {}  # goes to its stdin as JSON


class CaptureConfig(Model):
    source: Text | None = None  # by default the host's plugin format
    automatic: bool = True
    title: Text | None = None
    injects: tuple[Text, ...] = ()
    transcript: Text | None = None  # a glob
    calls: tuple[ToolCall, ...] = ()
    verify: dict[Annotated[str, StringConstraints(pattern=r"^[\w.-]+$")], Text] = {}
    replay: Replay | None = None
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    needs_key: bool = True
    wait: Seconds = 90

    @model_validator(mode="after")
    def _captures_somehow(self) -> Self:
        if not (self.automatic or self.calls):
            raise ValueError("with `automatic = false`, `calls` must name the tool that saves a thread")
        return self
