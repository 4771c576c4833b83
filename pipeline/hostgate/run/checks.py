"""How a case states its conditions. A failed one does not stop the case, so a record shows them all."""

from hostgate.core.record import Condition, Verdict
from hostgate.core.text import excerpt
from hostgate.core.turn import Turn


class Checks:
    def __init__(self) -> None:
        self.conditions: list[Condition] = []
        self.notes: list[str] = []
        self._prefix = ""

    def under(self, prefix: str) -> "Checks":
        """The same checks, with condition names that start with `prefix`."""
        nested = Checks()
        nested.conditions, nested.notes, nested._prefix = self.conditions, self.notes, f"{self._prefix}{prefix}-"
        return nested

    def _add(self, name: str, verdict: Verdict, expected: str, observed: object) -> None:
        condition = Condition(name=self._prefix + name, verdict=verdict, expected=expected, observed=str(observed))
        self.conditions.append(condition)

    def that(self, name: str, holds: object, expected: str, observed: object) -> bool:
        self._add(name, Verdict.PASS if holds else Verdict.FAIL, expected, observed)
        return bool(holds)

    def absent(self, name: str, turn: Turn, found: object, expected: str) -> bool:
        """Nothing was `found`. That counts only in a turn where the plugin had every chance to show it."""
        if not found and turn.doubt:
            return self.that(name, False, expected, f"nothing, but that proves nothing: {turn.doubt}")
        return self.that(name, not found, expected, excerpt(str(found)) if found else "none")

    def completed(self, turn: Turn) -> bool:
        why = "" if turn.requests else "no request reached the model; "
        observed = "it did" if turn.completed else f"it did not: {why}{excerpt(turn.outcome.output, 1500)}"
        return self.that("completes", turn.completed, "the turn completes", observed)

    def loaded(self, turn: Turn) -> bool:
        return self.that("loaded", turn.inspection.loaded, "the host loads the plugin", turn.inspection.detail)

    def not_run(self, name: str, expected: str, why: str) -> None:
        self._add(name, Verdict.NOT_RUN, expected, why)

    def note(self, text: str) -> None:
        self.notes.append(text)
