"""Writing archives that are the same for the same files, and unpacking archives that nobody has vetted."""

import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from hostgate.core.errors import CommandError

MAX_FILES = 200_000
MAX_BYTES = 2 << 30
_NEVER_SHIPPED = frozenset({".git", "node_modules", "__pycache__"})


class ArchiveError(CommandError):
    pass


def shippable(folder: Path, within: Path, prefix: str = "") -> Iterator[tuple[str, Path]]:
    """The files of a plugin folder by name. A link stands for what it points to, which must lie `within`."""
    for path in sorted(folder.iterdir()):
        name = prefix + path.name
        if path.name in _NEVER_SHIPPED:
            continue
        if path.is_symlink():
            real = path.resolve() if path.exists() else None
            if not real or not real.is_relative_to(within.resolve()) or any(p.resolve() == real for p in path.parents):
                raise ArchiveError(f"The link {name} is broken, circular or leaves the repository. Ship the file.")
        if path.is_dir():
            yield from shippable(path, within, f"{name}/")
        elif path.is_file():
            yield name, path


def write_zip(archive: Path, files: Mapping[str, Path]) -> Path:
    with zipfile.ZipFile(archive, "w") as out:
        for name, path in sorted(files.items()):
            info = zipfile.ZipInfo(name)
            info.compress_type = zipfile.ZIP_DEFLATED
            info.file_size = path.stat().st_size
            info.external_attr = (stat.S_IFREG | _mode(path.stat().st_mode)) << 16
            with path.open("rb") as source, out.open(info, "w") as target:
                shutil.copyfileobj(source, target)
    return archive


def _mode(mode: int) -> int:
    return 0o755 if mode & stat.S_IXUSR else 0o644


@dataclass(frozen=True)
class _Member:
    name: str
    size: int
    mode: int
    content: IO[bytes] | None = None
    link: str = ""  # relative to the member's own folder


def _members(archive: Path) -> Iterator[_Member]:
    with ExitStack() as stack:
        if tarfile.is_tarfile(archive):
            tar = stack.enter_context(tarfile.open(archive))
            for entry in tar:
                if entry.issym() or entry.islnk():
                    up = "../" * entry.name.count("/") if entry.islnk() else ""
                    yield _Member(entry.name, 0, 0, link=up + entry.linkname)
                elif entry.isfile():
                    yield _Member(entry.name, entry.size, entry.mode, tar.extractfile(entry))
            return
        packed = stack.enter_context(zipfile.ZipFile(archive))
        for info in packed.infolist():
            mode = info.external_attr >> 16
            with packed.open(info) as content:
                if stat.S_ISLNK(mode):
                    yield _Member(info.filename, 0, 0, link=content.read(4096).decode(errors="replace"))
                elif not info.is_dir():
                    yield _Member(info.filename, info.file_size, mode, content)


def unpack(archive: Path, into: Path) -> Path:
    """Unpack a zip or tar archive. Paths and links that leave the folder are refused."""
    into.mkdir(parents=True, exist_ok=True)
    root, total = into.resolve(), 0
    links: dict[Path, _Member] = {}
    try:
        for count, member in enumerate(_members(archive), 1):
            total += member.size
            if count > MAX_FILES or total > MAX_BYTES:
                raise ArchiveError(f"{archive.name} is past the limit of {MAX_FILES:,} files or 2 GiB unpacked.")
            path = (root / member.name).resolve()
            if not path.is_relative_to(root):
                raise ArchiveError(f"{archive.name} holds the path {member.name!r}, which leaves its folder.")
            path.parent.mkdir(parents=True, exist_ok=True)
            if member.content is None:
                links[path] = member  # made last, so that no file is written through one
                continue
            with path.open("wb") as file:
                shutil.copyfileobj(member.content, file)
            path.chmod(_mode(member.mode))
        for path, member in links.items():
            path.symlink_to(member.link)
        for path, member in links.items():
            if not path.resolve().is_relative_to(root):
                raise ArchiveError(f"{archive.name} holds the link {member.name!r}, which leaves its folder.")
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, FileExistsError) as error:
        raise ArchiveError(f"{archive.name} is not a sound zip or tar archive: {error}") from None
    return into
