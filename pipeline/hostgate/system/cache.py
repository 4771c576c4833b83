"""The user cache. An entry is whole or absent: it is built under a lock, and its seal is written last."""

import os
import stat
from collections.abc import Callable
from pathlib import Path

import platformdirs
from filelock import FileLock

from hostgate.core.errors import MachineError
from hostgate.system.files import read_json, walk, world_writable, write_json
from hostgate.system.janitor import remove_tree


def cache_root() -> Path:
    return Path(os.environ.get("HOSTGATE_CACHE") or platformdirs.user_cache_path("hostgate")).resolve()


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
        self._lock = FileLock(self.path.with_name(f"{name}.lock"))

    @classmethod
    def all(cls, kind: str) -> list["Entry"]:
        return [cls(kind, seal.stem) for seal in sorted((cache_root() / kind).glob("*.seal"))]

    @property
    def whole(self) -> bool:
        return self._seal.exists() and self.path.is_dir()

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
