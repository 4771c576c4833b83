"""A profile's patch layers: each bundle's own, then the user's, which holds the plugins' settings."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from hostgate.core.errors import InputError
from hostgate.core.model import Json, merge
from hostgate.system.files import read_json, write_json


class _Loader(yaml.SafeLoader):
    """YAML as the harness reads it: dates and words such as `on` are text, and `!!js` marks an expression."""

    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if not tag.endswith("timestamp")]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
        if first not in set("yYnNoO") or first == "n"
    }
    yaml_implicit_resolvers["n"] = yaml_implicit_resolvers["~"]  # `null`, but not `no`


_Loader.add_constructor("tag:yaml.org,2002:js", lambda _, node: {"__jsExpr": node.value})


def _read(file: Path) -> list[Json]:
    """Nothing for a file that is missing or malformed: the harness refuses to start on it, and says why."""
    try:
        return _tables(yaml.load(file.read_bytes(), _Loader))
    except (OSError, yaml.YAMLError):
        return []


def _tables(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _flat(rows: Any) -> Iterator[Json]:
    for row in _tables(rows):
        yield row
        if row.get("group"):
            yield from _flat(row.get("config"))


def inserted(patches: list[Json]) -> list[Json]:
    return [row for patch in patches for row in _flat(patch.get("insert"))]


def runs(row: Json, package: str) -> bool:
    """Whether a row loads this package's code."""
    return f"{row.get('name')}/".removeprefix("./node_modules/").startswith(f"{package}/")


@dataclass(frozen=True)
class Layers:
    folder: Path  # the profile

    @property
    def _user(self) -> Path:
        return self.folder / "cordis.patch.yml"

    def package(self, name: str) -> Path:
        return self.folder / "node_modules" / name

    def _bundle_file(self, name: str) -> Path | None:
        try:
            return self.package(name) / str(read_json(self.package(name) / "package.json")["dsh"]["bundle"]["patch"])
        except (OSError, KeyError, TypeError):
            return None

    def _bundle(self, name: str) -> list[Json]:
        file = self._bundle_file(name)
        return _read(file) if file else []

    def patches(self) -> list[Json]:
        """All that plugins and the user lay over the stock profile."""
        manifest = self.folder / "package.json"
        names = read_json(manifest).get("dependencies", ()) if manifest.exists() else ()
        return [*(patch for name in names for patch in self._bundle(name)), *_read(self._user)]

    def rows(self, name: str) -> list[Json]:
        """The rows that are there because of a package."""
        return [*inserted(self._bundle(name)), *(row for row in inserted(_read(self._user)) if runs(row, name))]

    def _settings_row(self, name: str) -> str | None:
        rows = [row for row in self.rows(name) if "id" in row]
        return next((row["id"] for row in [*(row for row in rows if runs(row, name)), *rows]), None)

    def enable(self, name: str) -> None:
        """A bundle enables itself. Any other package needs a row."""
        if not self._bundle_file(name) and not self.rows(name):
            row = {"id": f"plugin-{name.rpartition('/')[2]}", "name": name}
            write_json(self._user, [{"insert": [row]}, *_read(self._user)])

    def disable(self, name: str) -> None:
        patches = _read(self._user)
        for patch in patches:
            if "insert" in patch:
                patch["insert"] = [row for row in _tables(patch["insert"]) if not runs(row, name)]
        write_json(self._user, patches)

    def configure(self, name: str, settings: Json | None, host_config: Json) -> None:
        """`host_config` maps the id of a row to what changes in it."""
        patches = _read(self._user)

        def patch_of(row: str) -> Json:
            found = [patch for patch in patches if patch.get("id") == row and "insert" not in patch]
            if not found:
                patches.append({"id": row})
            return (found or patches)[-1]

        if settings is not None and (own := self._settings_row(name)):
            patch_of(own).pop("config", None)
            if settings:  # even an empty table would replace the bundle's defaults
                patch_of(own)["config"] = settings
        for row, changes in host_config.items():
            if not isinstance(changes, dict):
                raise InputError(f"`host_config.{row}` must be a table for that row, such as {{ disabled = true }}.")
            patch_of(row).update(merge(patch_of(row), changes))
        write_json(self._user, patches)

    def settings(self, name: str) -> Json:
        """What the user's layer sets for the row that the installed version has."""
        own = self._settings_row(name)
        held = [patch["config"] for patch in _read(self._user) if own and patch.get("id") == own and "config" in patch]
        return held[-1] if held and isinstance(held[-1], dict) else {}
