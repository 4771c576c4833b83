"""Cells that count only after cells on other hosts have passed."""

from collections.abc import Callable
from fnmatch import fnmatchcase

from hostgate.core.plan import Cell, Plan
from hostgate.core.record import Condition, Verdict, outcome


def held_back(plan: Plan, cell: Cell, passed: Callable[[str], bool]) -> Condition | None:
    """Why a cell is BLOCKED, if a cell that it comes after has not passed."""
    for glob in cell.after:
        others = (plan.required() | set(plan.selected)) - {own.name for own in plan.cells if own.host == cell.host}
        if not (earlier := sorted(name for name in others if fnmatchcase(name, glob))):
            return outcome(Verdict.BLOCKED, f"It runs after {glob}, which no other host has. Add one to the target.")
        if waiting := [name for name in earlier if not passed(name)]:
            return outcome(Verdict.BLOCKED, f"It runs only after {waiting[0]} has passed in the same check.")
    return None
