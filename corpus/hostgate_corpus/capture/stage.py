"""The memory server and the space of one worker, and the clean-up that follows however the worker ends."""

import secrets
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from hostgate.api.suite import Backstage
from hostgate.core.errors import InputError, MachineError
from hostgate.core.model import Json
from hostgate.recorder.serving import Servers
from hostgate.system.files import write_json
from hostgate_corpus.capture.client import DEFAULT_SPACE, Mem, Thread
from hostgate_corpus.capture.config import CaptureConfig
from hostgate_corpus.capture.door import Door
from hostgate_corpus.capture.stand_in import StandIn

WRITES_LAND_SECONDS = 5
SWEEPS = 20  # a search gives one page


class Stage:
    def __init__(self, servers: Servers, mem: Mem, users_space: str, *, real: bool, keep: bool) -> None:
        self._servers, self.mem, self.real, self.keep = servers, mem, real, keep
        self.marker = f"hostgate{secrets.token_hex(6)}"  # one word, as full-text search splits at punctuation
        self.temporary = not users_space
        self.space = users_space or self.marker
        self.space_id = ""
        self.door = Door(mem, self.marker)
        self.cleaned = False

    def open(self) -> None:
        if self.temporary:
            self.mem.create_space(self.space)
        if (found := self.mem.space_id(self.space)) is None:
            if self.temporary:
                raise MachineError("The memory server does not list the space that it just created. Check its log.")
            raise InputError(f"NMEM_E2E_SPACE names '{self.space}', which the server lacks. Create it, or unset that.")
        self.space_id = found

    def _resolved(self, space: str) -> str:
        """One spelling for each space. A plugin may use the name or the id, and nothing for the default one."""
        if (space or DEFAULT_SPACE).casefold() in (self.space.casefold(), self.space_id.casefold()):
            return self.space_id
        return "" if space == DEFAULT_SPACE else space

    @property
    def _spaces(self) -> list[str]:
        """The run's own, then any other that the plugin wrote to."""
        return list(dict.fromkeys([self.space_id, *map(self._resolved, sorted(self.door.spaces.copy()))]))

    def _written(self, *, existed: bool) -> list[tuple[str, str]]:
        """The threads that were, or were not, there before the plugin first wrote to them."""
        first: dict[tuple[str, str], bool] = {}
        for (space, name), was_there in self.door.existed.copy().items():
            first.setdefault((self._resolved(space), name), was_there)
        return [place for place, was_there in first.items() if was_there == existed]

    def threads(self, marker: str) -> list[Thread]:
        return [thread for space in self._spaces for thread in self.mem.threads(marker, space)]

    def let_writes_land(self) -> None:
        self._servers.wait(self.door.drain(WRITES_LAND_SECONDS))

    def _ours(self) -> list[Thread]:
        # Reading by id also finds what a search has not indexed yet.
        created = self._written(existed=False)
        read = (self.mem.thread(name, space) for space, name in created)
        marked = [*self.threads(self.marker), *(thread for thread in read if thread and thread.holds(self.marker))]
        spared = self.spared
        return list({t.place: t for t in marked if t.place in created or t.id not in spared}.values())

    def _in_temporary_space(self, thread: Thread) -> bool:
        return self.temporary and thread.space == self.space_id

    def _sweep(self) -> int:
        deleted: set[tuple[str, str]] = set()
        for _ in range(SWEEPS):
            threads = self._ours()
            for thread in threads:
                self.mem.delete_thread(thread, with_memories=self._in_temporary_space(thread))
            memories = [(space, name) for space in self._spaces for name in self.mem.memories(self.marker, space)]
            for space, name in memories:
                self.mem.delete_memory(name, space)
            if not (threads or memories):
                return len(deleted)
            deleted |= {*memories, *(thread.place for thread in threads)}
        raise MachineError("The memory server still holds data that it was told to delete.")

    def clean_up(self) -> int:
        """Delete what holds the marker, then a temporary space. Returns how many threads and memories that was."""
        self.door.close()
        self.let_writes_land()
        # Ctrl-C may have come between creating the space and learning its id.
        self.space_id = self.space_id or self.mem.space_id(self.space) or ""
        deleted = self._sweep() if self.space_id else 0
        if self.temporary and self.space_id:
            self.mem.delete_space(self.space_id)
            if self.mem.space_id(self.space) is not None:
                raise MachineError("The memory server still lists the space that it was told to delete.")
        self.cleaned = True
        return deleted

    @property
    def spared(self) -> list[str]:
        """Threads that the plugin wrote to but that are older than the run."""
        return [name for space, name in self._written(existed=True) if not (self.temporary and space == self.space_id)]

    @property
    def whereabouts(self) -> str:
        return f"marker {self.marker}, space '{self.space}'"


STAGE: ContextVar[Stage] = ContextVar("capture stage")


def _finish(stage: Stage, stand_in: StandIn | None, backstage: Backstage) -> None:
    if stage.keep:
        if stand_in is None:
            backstage.tell(f"Kept the test data on the memory server: {stage.whereabouts}.")
        elif backstage.keep:
            write_json(file := backstage.folder / "threads.json", list(stand_in.threads.values()))
            backstage.tell(f"Kept the stand-in's threads in {file}: {stage.whereabouts}.")
        else:
            backstage.tell(f"The test data ended with the stand-in; --keep saves it: {stage.whereabouts}.")
    elif stage.real and not stage.cleaned:
        # The main process still kills a worker that takes too long.
        handlers = {number: signal.signal(number, signal.SIG_IGN) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            stage.clean_up()
        except MachineError as error:
            if stage.space_id:
                backstage.tell(f"Test data may be left on the memory server: {stage.whereabouts}. {error}")
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
    for name in stage.spared:
        backstage.tell(f"The plugin wrote to the thread {name!r}, which is older than this run. It was not deleted.")


@contextmanager
def staged(config: CaptureConfig, backstage: Backstage, users_space: str, *, keep: bool) -> Iterator[Json]:
    servers, stand_in = backstage.servers, None
    if link := backstage.backends.get("capture"):
        mem = Mem(servers.serve(link.application()), link.key)
    else:
        key = backstage.secrets.plant()
        stand_in = StandIn(key if config.needs_key else None)
        mem = Mem(servers.serve(stand_in.application()), key)
        if users_space and mem.space_id(users_space) is None:
            mem.create_space(users_space)
    stage = Stage(servers, mem, users_space, real=bool(link), keep=keep)
    try:
        url = servers.serve(stage.door.application(), config.port or 0)
    except OSError as error:
        raise MachineError(f"Cannot serve on capture.port: {error.strerror}.") from None
    token = STAGE.set(stage)
    try:
        stage.open()
        yield {"mem_url": url, "mem_key": mem.key, "space": stage.space, "space_id": stage.space_id}
    finally:
        STAGE.reset(token)
        _finish(stage, stand_in, backstage)
