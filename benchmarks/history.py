"""Writes a long history of the sample plugin with one planted fault, for bisect's tests and its benchmark."""

import random
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from hostgate.builder.git import git_in
from hostgate.system.files import files_in
from hostgate_corpus.samples import write_sample

GOOD = "v0.3.0"
DOCS_SHARE = 0.3
BROKEN_SHARE = 0.06
MERGE_EVERY = 20
SIDE_LENGTH = 5
BUILD_SCRIPT = "scripts/build.mjs"
# Each line of work has a source file of its own, so every merge is one that git would make unaided.
SOURCES = {"main": "engine/search.mjs", "side": "engine/mode.mjs"}


@dataclass(frozen=True)
class History:
    folder: Path
    good: str
    bad: str
    culprit: str


@dataclass(frozen=True)
class _State:
    mark: int  # the commit's number; 0 is the good end
    revisions: dict[str, int]  # by file: the commit that last changed it
    faulty: bool = False
    broken: bool = False


def _files(folder: Path) -> dict[str, bytes]:
    return {name: (folder / name).read_bytes() for name in files_in(folder) if not name.startswith(".git/")}


class _Writer:
    """Collects a stream for `git fast-import`, which writes hundreds of commits at once."""

    def __init__(self, start: str, clean: dict[str, bytes], faulty: dict[str, bytes]) -> None:
        self._start, self._clean, self._faulty = start, clean, faulty
        self.stream = bytearray()

    def _tree(self, state: _State) -> dict[str, bytes]:
        files = dict(self._faulty if state.faulty else self._clean)
        for name, revision in state.revisions.items():
            files[name] = files.get(name, b"") + f"// revision {revision}\n".encode()
        if state.broken:
            files[BUILD_SCRIPT] = b"throw new Error('half-finished')\n"
        return files

    def commit(self, state: _State, message: str, *parents: _State) -> _State:
        names = [f":{parent.mark}" if parent.mark else self._start for parent in parents]
        head = ["commit refs/heads/main", f"mark :{state.mark}"]
        head += [f"committer hostgate <hostgate@invalid> {1767225600 + 3600 * state.mark} +0000"]
        head += [f"data {len(message)}", message, f"from {names[0]}", *(f"merge {name}" for name in names[1:])]
        self.stream += "\n".join([*head, ""]).encode()
        old, new = self._tree(parents[0]), self._tree(state)
        for name in sorted(old.keys() | new.keys()):
            if name not in new:
                self.stream += f"D {name}\n".encode()
            elif old.get(name) != new[name]:
                self.stream += f"M 644 inline {name}\ndata {len(new[name])}\n".encode() + new[name] + b"\n"
        return state


def _is_merge(mark: int) -> bool:
    return mark % MERGE_EVERY == 0


def _line_of(mark: int) -> str:
    """Before each merge, commits alternate between a side branch and the main line."""
    return "side" if mark % MERGE_EVERY > MERGE_EVERY - 2 * SIDE_LENGTH and mark % 2 else "main"


def write_history(folder: Path, fault: str, *, commits: int = 200, at: int = 123, seed: int = 1) -> History:
    """`commits` commits on top of the sample's 0.3.0. Number `at` plants `fault`, a name from the sample's list.

    Some commits change only docs, and some do not build. Those near the fault all build, so there is one answer.
    """
    if _is_merge(at) or not 0 < at <= commits or _line_of(commits) != "main":
        raise ValueError("The fault needs a plain commit in the range, and the range must end on the main line.")
    write_sample(folder)
    with tempfile.TemporaryDirectory() as scratch:
        write_sample(Path(scratch, "faulty"), fault=fault)
        faulty = _files(Path(scratch, "faulty"))
    git, chance = git_in(folder), random.Random(seed)
    good = git.rev_parse(GOOD)
    writer, tips = _Writer(good, _files(folder), faulty), {"main": _State(0, {})}
    for mark in range(1, commits + 1):
        line, main = _line_of(mark), tips["main"]
        parent = tips.get(line, main)
        state, draw = replace(parent, mark=mark, broken=False), chance.random()
        if _is_merge(mark):
            side = tips.pop("side")
            revisions = {name: max(tip.revisions.get(name, 0) for tip in (main, side)) for name in side.revisions}
            state = replace(state, revisions=main.revisions | revisions, faulty=main.faulty or side.faulty)
            tips["main"] = writer.commit(state, "Merge the side branch", main, side)
        elif mark == at:
            tips[line] = writer.commit(replace(state, faulty=True), "Tidy up", parent)
        elif draw < BROKEN_SHARE and abs(mark - at) > 3 and mark < commits:
            tips[line] = writer.commit(replace(state, broken=True), "Start on the build script", parent)
        else:
            name = f"docs/{line}.md" if draw > 1 - DOCS_SHARE else SOURCES[line]
            tips[line] = writer.commit(replace(state, revisions=state.revisions | {name: mark}), f"Edit {name}", parent)
    query = f"get-mark :{at}\n".encode()
    culprit = subprocess.check_output(["git", "fast-import", "--quiet"], cwd=folder, input=writer.stream + query)
    git.reset("--hard")
    return History(folder, good, git.rev_parse("HEAD"), culprit.decode().strip())
