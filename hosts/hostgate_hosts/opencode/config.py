"""The `plugin` list of the global configuration. An entry is a specifier, or a specifier and the plugin's options."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from hostgate.core.errors import CommandError
from hostgate.core.model import Json, merge
from hostgate.system.files import read_json, write_json


def _spec(entry: Any) -> str:
    return str(entry[0] if isinstance(entry, list) else entry)


@dataclass(frozen=True)
class Config:
    file: Path
    packages: Path  # where OpenCode installs, in a folder for each specifier

    def _read(self) -> Json:
        try:
            return dict(read_json(self.file))
        except (OSError, ValueError) as error:
            raise CommandError(f"Cannot read {self.file} as JSON: {error}.") from None

    def _root(self, entry: Any, name: str) -> Path | None:
        """The package's folder, if the entry stands for that package."""
        spec = _spec(entry)
        if spec == name or spec.startswith(f"{name}@"):
            return self.packages / (f"{name}@latest" if spec == name else spec) / "node_modules" / name
        if not spec.startswith(("file://", ".", "/")):
            return None
        path = (self.file.parent / (unquote(spec[7:]) if spec.startswith("file://") else spec)).resolve()
        folder = next((folder for folder in (path, *path.parents) if (folder / "package.json").is_file()), None)
        return folder if folder and read_json(folder / "package.json").get("name") == name else None

    def root(self, name: str) -> Path | None:
        return next(filter(None, (self._root(entry, name) for entry in self._read().get("plugin", [])[::-1])), None)

    def options(self, name: str) -> Json:
        entries = [entry for entry in self._read().get("plugin", ()) if self._root(entry, name)]
        return dict(entries[-1][1]) if entries and isinstance(entries[-1], list) else {}

    def configure(self, name: str, options: Json | None, host_config: Json) -> None:
        config = self._read()
        entries = config.get("plugin", [])
        if options is not None:
            for at, entry in enumerate(entries):
                if self._root(entry, name):
                    entries[at] = [_spec(entry), options] if options else _spec(entry)
        others = [entry for entry in host_config.get("plugin", ()) if entry not in entries]
        write_json(self.file, {**merge(config, host_config), "plugin": [*entries, *others]})

    def remove(self, name: str) -> None:
        config = self._read()
        write_json(self.file, {**config, "plugin": [e for e in config.get("plugin", ()) if not self._root(e, name)]})
