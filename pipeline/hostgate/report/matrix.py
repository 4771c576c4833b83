"""Cells laid out as cases by hosts, for every renderer that shows a matrix."""

from collections.abc import Iterable
from dataclasses import dataclass

from hostgate.core.plan import Cell


@dataclass(frozen=True)
class Matrix:
    hosts: list[str]
    cases: dict[str, list[str | None]]  # "case/variant": each host's cell, or None where it has none


def matrix(cells: Iterable[Cell]) -> Matrix:
    ordered = list(cells)
    hosts = list(dict.fromkeys(cell.host for cell in ordered))
    cases: dict[str, list[str | None]] = {}
    for cell in sorted(ordered, key=lambda cell: (cell.on_host, cell.with_plugin, cell.suite, cell.id)):
        title = cell.id if cell.variant == "default" else f"{cell.id}/{cell.variant}"
        cases.setdefault(title, [None] * len(hosts))[hosts.index(cell.host)] = cell.name
    return Matrix(hosts, cases)
