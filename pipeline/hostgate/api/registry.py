"""Drivers, formats and suites come in through entry points, ours and anyone else's alike."""

from functools import cache, cached_property
from importlib.metadata import EntryPoint, EntryPoints, entry_points
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from hostgate.core.errors import InputError, MachineError
from hostgate.core.text import suggest

if TYPE_CHECKING:
    from hostgate.api.format import Format
    from hostgate.api.host import Host
    from hostgate.api.suite import Suite

T = TypeVar("T")


@cache
def group(name: str) -> EntryPoints:
    return entry_points(group=f"hostgate.{name}")


class Registry(Generic[T]):
    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._made: dict[str, T] = {}

    @cached_property
    def _entries(self) -> dict[str, EntryPoint]:
        return {entry.name: entry for entry in group(f"{self._kind}s")}

    def names(self) -> list[str]:
        return list(self._entries)

    def check(self, name: str) -> str:
        if name not in self._entries:
            raise InputError(f"Unknown {self._kind} '{name}'. {suggest(name, self._entries)}")
        return name

    def __getitem__(self, name: str) -> T:
        if name not in self._made:
            try:
                self._made[name] = self._entries[self.check(name)].load()()
            except ImportError as error:
                raise MachineError(f"The {self._kind} '{name}' cannot be loaded: {error}") from error
        return self._made[name]


HOSTS: "Registry[Host]" = Registry("host")
FORMATS: "Registry[Format]" = Registry("format")
SUITES: "Registry[Suite[Any]]" = Registry("suite")
