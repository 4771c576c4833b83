"""A suite: cases declared as data, run as pytest functions, and configured by its own table in the target file."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from pydantic import BaseModel

from hostgate.core.model import Json
from hostgate.core.plan import Case, Revision
from hostgate.core.record import Condition
from hostgate.core.secrets import Secrets
from hostgate.core.target import HostConfig, Waiver
from hostgate.core.turn import Question, Setup
from hostgate.core.upstream import Upstream

if TYPE_CHECKING:  # aiohttp is slow to import, and planning does not need it
    from hostgate.recorder.relay import RelayLink
    from hostgate.recorder.serving import Servers

Config = TypeVar("Config", bound=BaseModel)


@dataclass(frozen=True)
class Scope:
    """What a suite knows when it declares its cases for one host."""

    driver: str  # only to match what the target file says; branch on `traits`
    host: HostConfig
    traits: frozenset[str]
    current: Revision
    previous: Revision | None  # None if there is no upgrade to run
    no_upgrade: Condition | None  # set if an upgrade is owed but cannot run; upgrade cases take it as `decided`
    live: bool
    target_folder: Path
    contains: Callable[[Revision, str], bool]  # whether a revision descends from the named commit


@dataclass(frozen=True)
class Backstage:
    """What a suite has in a worker to set up its fixtures."""

    folder: Path  # outside every folder that the host scans
    servers: "Servers"
    secrets: Secrets
    keep: bool  # --keep: leave test data in place
    environ: Mapping[str, str]  # the user's values of the variables that suites name in `Suite.variables`
    backends: Mapping[str, "RelayLink"]  # by suite, where `Suite.backend` named a real one
    tell: Callable[[str], None]  # one line for the user, shown when the worker ends, also after Ctrl-C


@dataclass(frozen=True)
class Probe:
    """The turn that stands for "the plugin works" in suites that know nothing about the plugin."""

    question: Question
    setup: Setup


class Suite(Generic[Config]):
    config: type[Config]
    folder: Path | None  # `Case.test` is relative to this, or with None to the target file
    always = False  # runs without being listed in `suites`
    placeholders: frozenset[str] = frozenset()
    variables: tuple[str, ...] = ()  # of the user's environment that workers get; never a key or an endpoint
    stand_in = ""  # what its rows say that they ran on, unless `backend` names the real thing

    def cases(self, config: Config, scope: Scope) -> Iterable[Case]:
        raise NotImplementedError

    def waivers(self, *, live: bool) -> Iterable[Waiver]:
        """The waivers that apply by default."""
        return ()

    def backend(self, config: Config, environ: Mapping[str, str]) -> Upstream | None:
        """A real service that the user's environment names. Workers reach it through the main process."""
        return None

    def probe(self, config: Config) -> Probe | None:
        return None

    def stage(self, config: Config, backstage: Backstage) -> AbstractContextManager[Json]:
        """Entered once in each worker. It gives the default of each of the suite's placeholders."""
        return nullcontext({})
