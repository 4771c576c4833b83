"""Files and folders: atomic writes, hashes, comparisons, and searches that never hold a whole log."""

import hashlib
import json
import os
import re
import stat
import tempfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

_CHUNK = 1 << 16


def write_atomic(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as folder:
        draft = Path(folder, "draft")
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")
        draft.replace(path)


def write_json(path: Path, data: object) -> None:
    write_atomic(path, json.dumps(data, indent=2) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def walk(folder: Path | str, prefix: str = "") -> Iterator[tuple[str, os.stat_result]]:
    """Every entry below a folder, by relative name. Links are not followed."""
    with os.scandir(folder) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):  # a running host removes files
                yield prefix + entry.name, entry.stat(follow_symlinks=False)
                if entry.is_dir(follow_symlinks=False):
                    yield from walk(entry.path, f"{prefix}{entry.name}/")


def files_in(folder: Path) -> list[str]:
    return sorted(name for name, info in walk(folder) if stat.S_ISREG(info.st_mode))


def world_writable(mode: int) -> bool:
    return bool(mode & stat.S_IWOTH) and not stat.S_ISLNK(mode)


def differences(shipped: Path, installed: Path) -> list[str]:
    """How an installed plugin departs from its artifact. Hosts add files of their own, so extra ones are allowed."""
    if not installed.is_dir():
        return [f"{installed} does not exist"]
    found = ["the plugin's folder is world-writable"] if world_writable(installed.stat().st_mode) else []
    for name, info in walk(shipped):
        copy = installed / name
        if copy.exists() and world_writable(copy.lstat().st_mode):
            found.append(f"{name} is world-writable")
        if stat.S_ISREG(info.st_mode) and not copy.is_file():
            found.append(f"{name} is missing")
        elif stat.S_ISREG(info.st_mode) and sha256(copy) != sha256(shipped / name):
            found.append(f"{name} differs")
    return found


def lines(path: Path, offset: int = 0) -> Iterator[str]:
    """The lines of a file. A very long one comes in pieces that overlap, so a short match is never split."""
    with path.open("rb") as file:
        file.seek(offset)
        while piece := file.readline(_CHUNK):
            yield piece.decode(errors="replace").rstrip("\r\n")
            if len(piece) == _CHUNK and not piece.endswith(b"\n"):
                file.seek(-512, os.SEEK_CUR)


def grep(path: Path, pattern: re.Pattern[str]) -> Iterator[str]:
    """Each matching line, cut to the match and its surroundings."""
    for line in lines(path):
        if match := pattern.search(line):
            yield line[max(0, match.start() - 300) : match.end() + 300]


def holds(path: Path, needles: Collection[bytes]) -> bool:
    """Whether a file of any kind has one of these byte strings. Far quicker than a pattern."""
    overlap, kept = max(map(len, needles), default=0), b""
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            window = kept + block
            if any(needle in window for needle in needles):
                return True
            kept = window[-overlap:]
    return False


def tail(path: Path, limit: int = 4000) -> str:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - limit))
        return file.read(limit).decode(errors="replace")
