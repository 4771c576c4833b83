"""How a host names and defers tools, and which text on the wire is its own."""

from collections.abc import Generator, Iterable

from hostgate.core.model import Json
from hostgate.core.turn import Call, Request, Tool

Steps = Generator[Call, Request, Request]
"""Yields the calls that the model makes, is sent the host's next request after each, and returns the last one."""


class Dialect:
    """The plain case: every tool is in the request under its own name. Drivers override what differs."""

    def is_turn(self, request: Request) -> bool:
        """False for a side request, such as one for a title."""
        return bool(request.tools)

    def tools(self, request: Request) -> Iterable[Tool]:
        """Every tool on offer, deferred ones included, under the name that its plugin gave it."""
        return request.tools

    def settle(self, request: Request) -> Steps:
        """The calls that wait for the host's MCP servers to start."""
        yield from ()
        return request

    def call(self, request: Request, tool: Tool, arguments: Json) -> Steps:
        """The calls by which a real model would reach `tool`."""
        return (yield Call(tool.wire_name or tool.name, arguments, namespace=tool.namespace))

    def read_call(self, call: Call) -> Call | None:
        """A call on the wire as the plugin saw it: its tool's own name, its result unwrapped, `failed` set if it threw.

        None for a step that only searches for tools or waits for them.
        """
        return call

    def scrub(self, text: str) -> str:
        """Remove from a system or user message what the host writes by itself but not on every bare turn.

        That is: time stamps on a line with other text, and lists of tools or skills. Text that a plugin adds must
        stay. Lines that a bare turn also has, give or take numbers and ids, need no scrubbing.
        """
        return text
