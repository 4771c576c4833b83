"""What is searched: a repository's commits, or a host's published versions."""

from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from hostgate.builder.releases import parse_version
from hostgate.builder.source import Source
from hostgate.cli.bisect.trial import Mark
from hostgate.core.errors import InputError, MachineError
from hostgate.core.text import suggest

# git bisect's exit codes for "only skipped commits are left" and "the merge base is bad".
_NO_SINGLE_ANSWER = (2, 3)


class Range(Protocol):
    noun: str
    good: str
    bad: str

    def next(self) -> str | None:
        """What to judge now. None at the end."""

    def mark(self, subject: str, mark: Mark) -> None: ...

    def candidates(self) -> list[str]:
        """All that could still be the first bad one, newest first."""

    def parents(self, subject: str) -> list[str]:
        """What comes just before it, the main line first."""

    def title(self, subject: str) -> str:
        """One line."""

    def describe(self, subject: str) -> str: ...


class Commits:
    """Real `git bisect`, in a private clone."""

    noun = "commit"

    def __init__(self, source: Source, good: str, bad: str, folder: Path) -> None:
        self.good, self.bad = source.resolve(good), source.resolve(bad)
        if self.good == self.bad:
            raise InputError(f"--good and --bad are both {self.bad[:12]}. Name an earlier commit with --good.")
        if source.contains(self.good, self.bad):
            raise InputError(f"--bad {bad} is an ancestor of --good {good}. Are they swapped?")
        self._git = source.clone(folder)
        if not self._git.merge_base(self.good, self.bad, with_exceptions=False):
            raise InputError(f"--good {good} and --bad {bad} have no history in common. Name an ancestor with --good.")
        self._marks = {self.good: Mark.GOOD, self.bad: Mark.BAD}
        self._git.update_ref("--no-deref", "HEAD", self.bad)
        self._bisect("start", "--no-checkout", self.bad, self.good, "--")

    def _bisect(self, *arguments: str) -> None:
        status, _, complaint = self._git.bisect(*arguments, with_extended_output=True, with_exceptions=False)
        if status and status not in _NO_SINGLE_ANSWER:
            raise MachineError(f"git bisect {arguments[0]} exited {status}: {complaint}")

    def next(self) -> str | None:
        # The state is read from refs, as the wording of git's messages differs between versions.
        if not (open_ := [commit for commit in self.candidates() if commit not in self._marks]):
            return None
        chosen = str(self._git.rev_parse("BISECT_HEAD"))
        return open_[0] if chosen in self._marks else chosen

    def mark(self, subject: str, mark: Mark) -> None:
        self._marks[subject] = mark
        self._bisect(str(mark), subject)

    def candidates(self) -> list[str]:
        return list(self._git.rev_list("--topo-order", "refs/bisect/bad", "--not", "--glob=refs/bisect/good-*").split())

    def parents(self, subject: str) -> list[str]:
        return list(self._git.rev_parse(f"{subject}^@").split())

    def _show(self, *arguments: str) -> str:
        return str(self._git.log("-1", "--no-color", "--no-show-signature", *arguments, "--"))

    def title(self, subject: str) -> str:
        return f"{subject[:12]} {self._show('--format=%s', subject)}"

    def describe(self, subject: str) -> str:
        return self._show("--format=medium", "--no-decorate", "--stat=100,60,20", "-m", "--first-parent", subject)


class Versions:
    """Pre-releases count only where they are an end."""

    noun = "version"

    def __init__(self, host: str, published: Iterable[str], good: str, bad: str) -> None:
        parsed = {text: version for text in published if (version := parse_version(text))}
        kept = [text for text, version in parsed.items() if not version.is_prerelease or text in (good, bad)]
        self._host, self._all = host, sorted(kept, key=lambda text: (parsed[text], text))
        self.good, self.bad = good, self._all[-1] if bad == "latest" and self._all else bad
        for end in (self.good, self.bad):
            if end not in parsed:
                raise InputError(f"{host} has no published version '{end}' to run. {suggest(end, self._all[-30:])}")
        self._low, self._high = self._all.index(self.good), self._all.index(self.bad)
        if self._low >= self._high:
            raise InputError(f"--good {self.good} must be an earlier version than --bad {self.bad}.")
        self._skipped: set[str] = set()

    def next(self) -> str | None:
        open_ = [version for version in self._all[self._low + 1 : self._high] if version not in self._skipped]
        return open_[len(open_) // 2] if open_ else None

    def mark(self, subject: str, mark: Mark) -> None:
        if mark is Mark.GOOD:
            self._low = self._all.index(subject)
        elif mark is Mark.BAD:
            self._high = self._all.index(subject)
        else:
            self._skipped.add(subject)

    def candidates(self) -> list[str]:
        return self._all[self._high : self._low : -1]

    def parents(self, subject: str) -> list[str]:
        return [self._all[self._all.index(subject) - 1]]

    def title(self, subject: str) -> str:
        return f"{self._host} {subject}"

    def describe(self, subject: str) -> str:
        return self.title(subject)
