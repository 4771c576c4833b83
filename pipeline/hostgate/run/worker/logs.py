"""The part of a profile's logs that was written after some moment."""

import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from hostgate.core.errors import PluginError

MAX_LOG_BYTES = 256 << 20


class LogWindow:
    def __init__(self, files: Callable[[], Iterable[Path]]) -> None:
        self._files = files
        self._start = {path: (path.stat().st_ino, path.stat().st_size) for path in self._present()}

    def _present(self) -> list[Path]:
        return [path for path in dict.fromkeys(self._files()) if path.is_file()]

    def save(self, into: Path) -> Path:
        with into.open("wb") as out:
            for path in self._present():
                inode, offset = self._start.get(path, (0, 0))
                now = path.stat()
                if now.st_ino != inode or now.st_size < offset:  # rotated or rewritten
                    offset = 0
                if out.tell() + now.st_size - offset > MAX_LOG_BYTES:
                    raise PluginError("log-size", "at most 256 MiB of logs", f"{path.name} has {now.st_size:,} bytes")
                if now.st_size > offset:
                    with path.open("rb") as file:
                        file.seek(offset)
                        shutil.copyfileobj(file, out)
                    out.write(b"\n")
        return into
