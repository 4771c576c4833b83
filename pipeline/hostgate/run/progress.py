"""What a run tells whoever is watching. Its methods are called from several threads."""

from hostgate.core.record import Record


class Progress:
    def status(self, host: str, doing: str) -> None:
        """A host has moved on to another step. An empty text means that it is done."""

    def tell(self, host: str, line: str) -> None:
        """Something that the user must know even if no report follows, such as data left on a server."""

    def record(self, record: Record) -> None:
        """A cell is done."""
