"""Flags, declared once and shared by the commands. Invoke reads a task's flags from its signature."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from invoke.tasks import Task

from hostgate.cli.guard import guarded


@dataclass(frozen=True)
class Flag:
    name: str
    help: str
    default: str | bool | None = None  # False makes it a switch
    many: bool = False
    positional: bool = False


REPO = Flag("repo", "The plugin's repository, as a path or a URL. Default: the current folder.")
REF = Flag("ref", "The revision to test. Default: HEAD.")
OUT = Flag("out", "The folder for reports, records and evidence. Default: hostgate-out.", "hostgate-out")
JSON = Flag("json", "Print JSON.", False)
REQUIRE_GO = Flag("require_go", "Exit 1 on PARTIAL too.", False)
SOURCE = (
    REPO,
    Flag("target", "The target file. Default: hostgate.toml in the repository's working tree."),
    Flag("sample", "Gate the built-in sample plugin.", False),
)
HOST = Flag("host", "Run this host alone. May be repeated.", many=True)
HOST_COPY = (
    Flag("host_version", "ID=VERSION, ID=latest or all=latest, in place of the pin. May be repeated.", many=True),
    Flag("host_path", "ID=EXECUTABLE: run your own copy of a host. May be repeated.", many=True),
)
DIRTY = Flag("dirty", "Test uncommitted work.", False)
LIVE = Flag("live", "Ask a real model too: the one in HOSTGATE_LIVE_URL and HOSTGATE_LIVE_MODEL.", False)
KEEP = Flag("keep", "Keep the scratch folder and a backend's test data.", False)
PLANNING = (
    *SOURCE,
    HOST,
    Flag("only", "Run the cells that match this glob, such as 'P1/*/auto'. May be repeated.", many=True),
    *HOST_COPY,
    DIRTY,
    Flag("unreleased", "Allow a version that is not bumped yet.", False),
    LIVE,
    Flag("repeat", "With --live: ask each live turn this many times, and judge the pass rate."),
    Flag("manual", "A record from `hostgate manual`. May be repeated. Default: those in --out.", many=True),
)
RUNNING = (
    *PLANNING,
    OUT,
    Flag("jobs", "How many hosts run at once. Default: by cores and free memory."),
    Flag("fresh", "A new home, a new install and a cold process for each cell.", False),
    Flag("reuse", "Take passes from earlier runs whose inputs were the same.", False),
    KEEP,
    REQUIRE_GO,
)


class Flags(SimpleNamespace):
    """The values given. A flag that the command does not have reads as None."""

    def __getattr__(self, name: str) -> Any:
        return None


def command(*flags: Flag) -> Callable[[Callable[[Flags], int]], Task[Any]]:
    """Make an Invoke task of a function that takes the flags' values and returns an exit code."""

    def decorate(function: Callable[[Flags], int]) -> Task[Any]:
        def body(_context: object, *args: object, **given: object) -> None:
            values = {flag.name: flag.default for flag in flags} | dict(zip(names, args, strict=False)) | given
            if code := guarded(lambda: function(Flags(**values))):
                raise SystemExit(code)

        names = [flag.name for flag in flags]
        kind, required = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
        parameters = [inspect.Parameter(f.name, kind, default=required if f.positional else f.default) for f in flags]
        body.__signature__ = inspect.Signature([inspect.Parameter("context", kind), *parameters])  # type: ignore[attr-defined]
        body.__name__, body.__doc__ = function.__name__, function.__doc__
        return Task(
            body,
            help={flag.name: flag.help for flag in flags},
            iterable=[flag.name for flag in flags if flag.many],
            auto_shortflags=False,  # or `host` would take over -h
        )

    return decorate
