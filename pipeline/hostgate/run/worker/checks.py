"""How a case states its conditions. A failed one does not stop the case, so a record shows them all."""

from collections.abc import Sequence
from copy import copy

from hostgate.core.errors import NotRunError
from hostgate.core.record import Condition, Demand, Verdict
from hostgate.core.text import excerpt
from hostgate.core.turn import Turn


class Checks:
    def __init__(self) -> None:
        self.conditions: list[Condition] = []
        self.notes: list[str] = []
        self.demands: list[Demand] = []
        self._prefix = ""

    def under(self, prefix: str) -> "Checks":
        """The same checks, with condition names that start with `prefix`."""
        nested = copy(self)
        nested._prefix = f"{self._prefix}{prefix}-"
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

    def rate(
        self, name: str, trials: Sequence[tuple[bool, str]], planned: int, threshold: float, expected: str
    ) -> None:
        """Enough of the planned trials hold. Each is whether it held, and what was seen."""
        held = sum(holds for holds, _ in trials)
        enough = held / planned >= threshold
        seen = "; ".join(dict.fromkeys(excerpt(seen, 300) for _, seen in sorted(trials, key=lambda trial: trial[0])))
        observed = f"{held} of {planned} ({held / planned:.0%}; {threshold:.0%} needed): {seen}"
        if not enough and (held + planned - len(trials)) / planned >= threshold:
            raise NotRunError(
                f"The live budget was spent after {len(trials)} of {planned} turns. Raise it under [live]."
            )
        self.note(f"{name}: pass rate {held} of {planned}")
        self.that(name, enough, expected, observed)

    def not_run(self, name: str, expected: str, why: str) -> None:
        self._add(name, Verdict.NOT_RUN, expected, why)

    def note(self, text: str) -> None:
        self.notes.append(text)
