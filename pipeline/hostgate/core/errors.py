"""Every expected error, and the exit codes."""

from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    NO_GO = 1
    BAD_INPUT = 2
    ERROR = 3
    SKIP = 125  # to `git bisect run`: this commit cannot be judged
    ABORT = 128  # likewise: stop. It would take 2 or 3 for a bad commit.
    INTERRUPTED = 130


class HostgateError(Exception):
    """Shown to the user as a message, never as a traceback."""

    exit_code = Exit.ERROR


class InputError(HostgateError):
    """A flag, a revision or a target file is wrong. The message names the cause and the fix."""

    exit_code = Exit.BAD_INPUT


class MachineError(HostgateError):
    """hostgate, the machine or the bare host broke. In a cell this is ERROR."""


class BlockedError(HostgateError):
    """The host cannot run this. The message says what would unblock it. In a cell this is BLOCKED."""


class NotRunError(HostgateError):
    """The case was stopped before it could be judged. The message says why. In a cell this is NOT RUN."""


class PluginError(HostgateError):
    """A step failed on the plugin, so the case cannot go on. In a cell this is FAIL."""

    exit_code = Exit.NO_GO

    def __init__(self, condition: str, expected: str, observed: str) -> None:
        super().__init__(f"expected {expected}; observed {observed}")
        self.condition = condition
        self.expected = expected
        self.observed = observed


class CommandError(MachineError):
    """A command failed. Callers that ran it on the plugin turn this into a PluginError."""
