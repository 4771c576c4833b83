"""The plugin's SQLite file, which is only ever read."""

import sqlite3
from contextlib import closing
from pathlib import Path

from hostgate.core.errors import PluginError
from hostgate.core.model import Json
from hostgate.system.process import wait_until
from hostgate_corpus.learning.config import COLUMNS, LearningConfig

_WAL_FLAG = 18  # the offset of the header's byte that is 2 in WAL mode


class Database:
    def __init__(self, path: Path, config: LearningConfig) -> None:
        self._path, self._config = path, config
        self._missing: dict[str, str] = {}

    def _select(self, table: str) -> list[Json] | None:
        with self._path.open("rb") as file:
            wal = file.read(100)[_WAL_FLAG : _WAL_FLAG + 1] == b"\2"
        # Outside WAL mode a reader's lock would make the plugin's own write fail as "busy".
        uri = f"{self._path.as_uri()}?mode=ro&nolock={int(not wal)}"
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            connection.row_factory = sqlite3.Row
            if not connection.execute("SELECT 1 FROM pragma_table_info(?)", (table,)).fetchall():
                return None
            quoted = table.replace('"', '""')
            return [dict(row) for row in connection.execute(f'SELECT * FROM "{quoted}"')]

    def _read(self, kind: str) -> list[Json]:
        """A file or a table that is not there yet has no rows. One that cannot be read must not pass for empty."""
        table, rows, trouble = getattr(self._config.tables, kind), None, ""
        if not self._path.is_file():
            self._missing[kind] = f"{self._path} does not exist (learning.database)"
            return []

        def read() -> bool:
            nonlocal rows, trouble
            try:
                rows, trouble = self._select(table), ""
            except sqlite3.DatabaseError as error:  # also in the middle of a write
                trouble = str(error)
            return not trouble

        if not wait_until(read, self._config.wait):
            raise PluginError("database", "the plugin's database can be read", f"{self._path}: {trouble}")
        self._missing[kind] = f"there is no table {table} (learning.tables.{kind})" if rows is None else ""
        return rows or []

    def rows(self, kind: str, **equal: object) -> list[Json]:
        """The rows with these values, under the suite's names for their columns."""
        names = {name: name for name in COLUMNS[kind]} | self._config.columns.get(kind, {})
        found = []
        for row in self._read(kind):
            if lacking := ", ".join(theirs for theirs in names.values() if theirs not in row):
                observed = f"it has {', '.join(row)}. Name the plugin's own in learning.columns.{kind}."
                raise PluginError("database", f"{getattr(self._config.tables, kind)} has {lacking}", observed)
            found.append(row | {ours: row[theirs] for ours, theirs in names.items()})
        return [row for row in found if all(row[name] == value for name, value in equal.items())]

    def row(self, kind: str, **equal: object) -> Json:
        """The first such row. Empty if there is none."""
        return next(iter(self.rows(kind, **equal)), {})

    def describe(self, kind: str, row: Json) -> str:
        table = getattr(self._config.tables, kind)
        if not row:
            return self._missing.get(kind) or f"no such row in {table}"
        shown = (*COLUMNS[kind], *(["last_error"] if row.get("last_error") else []))
        return f"{table}: {', '.join(f'{name}={row[name]}' for name in shown)}"
