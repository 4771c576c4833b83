"""The `[lifecycle]` table."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from hostgate.core.model import Json, Model
from hostgate.core.target import Text


class Expectation(Model):
    name: Annotated[str, Field(pattern=r"^[\w.-]+$")]
    prompt: Text = "Please use the tool."
    injects: Text | None = None
    call: Text | None = None
    arguments: Json = {}
    returns: Text | None = None
    set: Json = {}  # placeholders
    env: dict[str, str] = {}
    hosts: tuple[str, ...] = ()  # empty means all

    @model_validator(mode="after")
    def _expects_something(self) -> Self:
        if bool(self.call) != bool(self.returns) or not (self.injects or self.call):
            raise ValueError("an expectation needs `injects`, or `call` together with `returns`")
        return self


class LifecycleConfig(Model):
    tools: tuple[str, ...] | None = None  # in place of those that the plugin declares
    expect: tuple[Expectation, ...] = ()
    allow_outside: tuple[str, ...] = ()  # globs of host names
    max_added_characters: Annotated[int, Field(ge=0)] = 50_000
