"""The user cache. An entry is whole or absent: it is built under a lock, and its seal is written last."""

import fcntl
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs
from filelock import FileLock

from hostgate.core.errors import MachineError
from hostgate.core.model import Json
from hostgate.system.files import read_json, walk, world_writable, write_json
from hostgate.system.janitor import remove_tree

IN_USE = "in-use.lock"


def cache_root() -> Path:
    """A folder of hostgate's own, even where HOSTGATE_CACHE names one that holds other things."""
    return Path(os.environ.get("HOSTGATE_CACHE") or platformdirs.user_cache_path()).resolve() / "hostgate"


@contextmanager
def using_cache(*, alone: bool = False) -> Iterator[None]:
    """Runs share the cache. Whatever removes entries needs it `alone`."""
    cache_root().mkdir(parents=True, exist_ok=True)
    with (cache_root() / IN_USE).open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB if alone else fcntl.LOCK_SH)
        except BlockingIOError:
            raise MachineError("Another hostgate run is using the cache. Try again when it has ended.") from None
        yield


def _listing(folder: Path) -> dict[str, str]:
    # Size and time catch accidents without reading gigabytes. Whole seconds survive a CI cache's archive.
    return {
        name: f"{info.st_mode:o} {info.st_size} {int(info.st_mtime)}"
        if stat.S_ISREG(info.st_mode)
        else f"{info.st_mode:o}"
        for name, info in walk(folder)
    }


class Entry:
    """One installed host or toolchain."""

    def __init__(self, kind: str, name: str) -> None:
        self.name = name
        self.path = cache_root() / kind / name
        self._seal = self.path.with_name(f"{name}.seal")
        self._owner = self.path.with_name(f"{name}.owner")
        self._lock = FileLock(self.path.with_name(f"{name}.lock"))

    @classmethod
    def all(cls, kind: str) -> list["Entry"]:
        return [cls(kind, seal.stem) for seal in sorted((cache_root() / kind).glob("*.seal"))]

    @property
    def whole(self) -> bool:
        return self._seal.exists() and self.path.is_dir()

    def owner(self) -> Json:
        """The host and version that it was installed for, if any."""
        return dict(read_json(self._owner)) if self._owner.exists() else {}

    def set_owner(self, owner: Json) -> None:
        write_json(self._owner, owner)

    def ensure(self, fill: Callable[[Path], object]) -> Path:
        """The entry's folder, which `fill` builds if it is absent. It is built in place: prefixes cannot be moved."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._lock:
            if not self.whole:
                self.evict()
                self.path.mkdir()
                try:
                    fill(self.path)
                    for name, info in walk(self.path):
                        if world_writable(info.st_mode):  # some packages ship that way
                            (self.path / name).chmod(stat.S_IMODE(info.st_mode) & ~0o022)
                    write_json(self._seal, _listing(self.path))
                except BaseException:
                    self.evict()
                    raise
        return self.path

    def evict(self) -> None:
        with self._lock:
            self._seal.unlink(missing_ok=True)
            remove_tree(self.path)

    def drift(self) -> list[str]:
        """What has changed since the entry was sealed."""
        try:
            sealed, now = read_json(self._seal), _listing(self.path)
        except (OSError, ValueError) as error:
            return [f"it cannot be read ({error})"]
        found = ["its folder is world-writable"] if world_writable(self.path.stat().st_mode) else []
        for name in sorted({name for name, _ in sealed.items() ^ now.items()}):
            if name not in now:
                found.append(f"{name} is missing")
            elif world_writable(int(now[name].split()[0], 8)):
                found.append(f"{name} is world-writable")
            else:
                found.append(f"{name} was {'changed' if name in sealed else 'added'}")
        return found

    def verify(self) -> None:
        if drift := self.drift():
            raise MachineError(
                f"The cached {self.name} has drifted: {'; '.join(drift[:3])} ({len(drift)} in all). "
                "Run `hostgate repair`."
            )
