"""The installed `hostgate` command."""

import sys
from importlib.metadata import version

from invoke.exceptions import ParseError
from invoke.parser import Parser
from invoke.program import Program

from hostgate.cli.guard import fail
from hostgate.cli.tasks import namespace
from hostgate.core.errors import Exit
from hostgate.core.text import suggest


class _Hostgate(Program):
    def print_help(self) -> None:
        print("Usage: hostgate COMMAND [--help] [flags]\n")
        self.list_tasks()


def spell_out(argv: list[str]) -> list[str]:
    """`doctor HOST` as `doctor --host HOST`. Invoke has no optional positional arguments."""
    if len(argv) > 2 and argv[1] in ("doctor", "repair") and not argv[2].startswith("-"):
        return [*argv[:2], "--host", *argv[2:]]
    return argv


def check_arguments(arguments: list[str]) -> None:
    """Exit 2 on a bad command line. Invoke would exit 1, which means NO-GO."""
    if {"-h", "--help", "--complete"} & set(arguments):
        return
    try:
        Parser(namespace.to_contexts(), Program().initial_context).parse_argv(arguments)
    except ParseError as error:
        word = str(error).partition("'")[2].rpartition("'")[0]
        known = error.context.flag_names() if error.context and error.context.name else namespace.task_names
        unknown = str(error).startswith("No idea")
        message = f"Unknown argument '{word}'. {suggest(word, known)}" if unknown else f"{error}. See --help."
        stepping = any(argument.startswith(("bisect-", "bisect_")) for argument in arguments)
        sys.exit(fail(message, Exit.ABORT if stepping else Exit.BAD_INPUT))


def main() -> None:
    argv = spell_out(sys.argv)
    check_arguments(argv[1:])
    _Hostgate(namespace=namespace, version=version("hostgate"), name="hostgate", binary="hostgate").run(argv)
