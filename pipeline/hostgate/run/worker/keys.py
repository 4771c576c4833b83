"""Finds planted keys in the files that a host and its plugin write."""

import stat
from pathlib import Path

from hostgate.core.secrets import Secrets
from hostgate.system.files import holds, walk


class KeyWatch:
    """Remembers each file's state, so that only new and changed files are read."""

    def __init__(self, root: Path, secrets: Secrets) -> None:
        self._root, self._secrets = root, secrets
        self._seen: dict[str, tuple[int, int]] = {}
        self._meant: set[str] = set()

    def _changed_with_key(self) -> list[str]:
        found, needles = [], self._secrets.needles
        for name, info in walk(self._root):
            state = info.st_size, info.st_mtime_ns
            if stat.S_ISREG(info.st_mode) and self._seen.get(name) != state:
                self._seen[name] = state
                try:
                    found += [name] if holds(self._root / name, needles) else []
                except OSError:  # a running host removes its temporary files
                    continue
        return found

    def accept(self) -> None:
        """The files that hold a key now are meant to: hostgate or the bare host wrote them."""
        self._meant.update(self._changed_with_key())

    def leaks(self) -> list[str]:
        """The other files that have come to hold one. A backup such as `settings.json.bak` is no leak."""
        return [name for name in self._changed_with_key() if not name.startswith(tuple(self._meant))]
