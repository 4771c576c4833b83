"""The search: confirm both ends, halve the range, then confirm the answer. It never guesses."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from hostgate.cli.bisect.ranges import Range
from hostgate.cli.bisect.trial import Mark, Trial
from hostgate.core.errors import Exit, HostgateError, InputError, MachineError


class Purpose(Enum):
    END = auto()  # takes no record from the cache
    STEP = auto()
    CONFIRM = auto()  # takes nothing from any earlier run


Judge = Callable[[Sequence[str], Collection[str], Purpose], list[Trial]]
"""Runs the named cells on each subject."""


class NoAnswerError(HostgateError):
    """The search ended without one certain culprit."""

    exit_code = Exit.NO_GO


@dataclass(frozen=True)
class Answer:
    culprit: Trial
    parents: list[Trial]


class Search:
    def __init__(self, space: Range, judge: Judge, cells: Collection[str], say: Callable[[str], object]) -> None:
        self._space, self._judge, self._cells, self._say = space, judge, cells, say
        self._latest: dict[str, Trial] = {}
        self._first: dict[tuple[str, str], Trial] = {}  # by cell, and by subject or fingerprint

    def run(self) -> Answer:
        self._confirm_ends()
        while subject := self._space.next():
            (trial,) = self._try([subject], Purpose.STEP)
            self._space.mark(subject, trial.mark)
        return self._confirm(self._culprit())

    def _try(self, subjects: Sequence[str], purpose: Purpose) -> list[Trial]:
        trials = self._judge(subjects, self._cells, purpose)
        for trial in trials:
            why = f" ({trial.reason.splitlines()[0]:.150})" if trial.mark is Mark.SKIP else ""
            self._say(f"{trial.mark:5}{self._space.title(trial.subject):.80}{why}")
            self._check_steady(trial)
            self._latest[trial.subject] = trial
        return trials

    def _check_steady(self, trial: Trial) -> None:
        """A cell is flaky if it both passed and failed on one subject, or on the very same inputs."""
        for cell in (*trial.marked(Mark.GOOD), *trial.marked(Mark.BAD)):
            for key in filter(None, (trial.subject, trial.cells[cell].inputs)):
                other = self._first.setdefault((cell, key), trial)
                if other.cells[cell].mark is not trial.cells[cell].mark:
                    runs = [f"  {self._space.title(t.subject)}: {t.cells[cell].reason}" for t in (other, trial)]
                    head = f"{cell} is flaky: it both passed and failed on the same inputs."
                    raise NoAnswerError("\n".join([head, *runs, f"No {self._space.noun} is named."]))

    def _unjudged(self, flag: str, end: Trial) -> HostgateError:
        head = f"{flag} cannot be judged at {self._space.title(end.subject)}."
        if any(reading.error for reading in end.cells.values()):
            return MachineError(f"{head}\n{end.reason}")
        return InputError(f"{head} Name another, or pass `--only build` to find what broke the build.\n{end.reason}")

    def _confirm_ends(self) -> None:
        """From here on only the cells that broke between the ends run: the others could only mislead."""
        space = self._space
        good, bad = self._try([space.good, space.bad], Purpose.END)
        if bad.mark is Mark.GOOD:
            raise InputError(f"--bad is not bad: no chosen cell fails at {space.title(bad.subject)}. Check --only.")
        if bad.mark is Mark.SKIP:
            raise self._unjudged("--bad", bad)
        failing = bad.marked(Mark.BAD)
        good = good.only(failing)
        self._cells = good.marked(Mark.GOOD)
        if not self._cells and good.mark is Mark.BAD:
            raise InputError(f"--good is not good at {space.title(good.subject)}. Name an earlier one.\n{good.reason}")
        if not self._cells:
            raise self._unjudged("--good", good)
        if left_out := [cell for cell in failing if cell not in self._cells]:
            self._say(f"Left out, as they do not pass at --good either: {', '.join(left_out)}")
        self._say(f"Searching {len(space.candidates())} {space.noun}s for what broke {', '.join(self._cells)}")

    def _culprit(self) -> str:
        space, candidates = self._space, self._space.candidates()
        if len(candidates) == 1:
            return candidates[0]
        if not candidates:
            base = next(trial for trial in reversed(self._latest.values()) if trial.mark is Mark.BAD)
            raise NoAnswerError(
                f"The cells already fail at {space.title(base.subject)}, where --good and --bad part, and were fixed "
                "on the way to --good. Pass that commit as --bad, and an ancestor of it as --good."
            )
        lines = [f"  {space.title(c)} ({self._latest[c].reason.splitlines()[0]:.150})" for c in candidates]
        raise NoAnswerError("\n".join([f"Skipped {space.noun}s hide the answer. It is one of these:", *lines]))

    def _confirm(self, subject: str) -> Answer:
        """A merge is the culprit only if each of its sides has been seen to pass."""
        space, names = self._space, self._space.parents(subject)
        self._say("Confirming, past every cache")
        # Two confirmations are the limit, and one more for each run that was spared. No parent is taken on trust.
        unseen = [name for name in names if name not in self._latest]
        spared = sum(trial.reused for trial in self._latest.values())
        again = list(dict.fromkeys([*unseen, *names]))[: max(len(unseen), 1 + spared)]
        self._try([subject, *again], Purpose.CONFIRM)
        culprit, *parents = (self._latest[name].only(self._cells) for name in (subject, *names))
        for trial, owed in ((culprit, Mark.BAD), *((parent, Mark.GOOD) for parent in parents)):
            if trial.mark is not owed:
                # A parent that git only inferred to be good, from a descendant that passes, can still be bad.
                found = "cannot be judged" if trial.mark is Mark.SKIP else f"is {trial.mark}"
                raise NoAnswerError(
                    f"The search led to {space.title(subject)}, but that is not confirmed: "
                    f"{space.title(trial.subject)} {found}.\n{trial.reason}"
                )
        return Answer(culprit, parents)
