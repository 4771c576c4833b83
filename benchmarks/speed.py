"""Each speed figure beside its baseline, on a quiet machine: `nox -s bench -- [PART...]`. It prints Markdown."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import bisect_speed, doors, scaling
from benchmarks.running import hostgate, measure, read_report, verdicts

from hostgate.builder.git import FIXED_AUTHOR, git_in
from hostgate_corpus.samples import write_sample

Rows = Iterator[tuple[str, str]]


def _tools(out: Path) -> dict[str, set[frozenset[str]]]:
    """The sets of tools that each cell's turns with the plugin were offered."""
    return {
        cell["id"]: {frozenset(turn["offered"]) for turn in cell["turns"] if turn["label"] != "no plugin"}
        for cell in read_report(out)["cells"]
    }


def check(folder: Path, sample: Path) -> Rows:
    """The whole release check, `--reuse`, and the baseline of both."""
    command = ("release-check", "--repo", sample, "--out")
    git_in(sample).tag("--delete", "v0.3.0")  # or the docs commit would have another previous release
    hostgate(*command, folder / "warm", "--only", "control")  # downloads the hosts
    fast = measure(*command, folder / "fast")
    yield "Release check", f"{fast.wall:.0f} s, {fast.cpu:.0f} s of CPU, {len(verdicts(folder / 'fast'))} cells"
    yield "hostgate's own CPU in it", f"{fast.own_cpu:.1f} s, {fast.own_cpu / fast.cpu:.1%}"
    yield "The hosts' CPU in it", ", ".join(f"{host} {seconds:.0f} s" for host, seconds in fast.host_cpu.items())
    yield "hostgate's largest process", f"{fast.own_megabytes:.0f} MB"
    (sample / "README.md").write_text("Only the docs change.\n", encoding="utf-8")
    git_in(sample).commit("-am", "Change the docs", env=FIXED_AUTHOR)
    reuse = measure(*command, folder / "reuse", "--reuse")
    reused = sum(cell["reused"] for cell in read_report(folder / "reuse")["cells"])
    yield "`--reuse` after a docs commit", f"{reuse.wall:.1f} s, {reused} cells reused"
    cold = measure(*command, folder / "cold", "--fresh", "--jobs", "1")
    yield "Baseline, `--fresh --jobs 1`", f"{cold.wall:.0f} s, {cold.cpu:.0f} s of CPU"
    yield "Against the baseline", f"check {cold.wall / fast.wall:.1f}x, `--reuse` {cold.wall / reuse.wall:.0f}x"
    for what, read in (("Verdicts", verdicts), ("Tools on the wire", _tools)):
        ours, theirs = read(folder / "fast"), read(folder / "cold")
        differing = [cell for cell in theirs if ours[cell] != theirs[cell]]
        yield f"{what} against the baseline", f"DIFFER in {', '.join(differing)}" if differing else "the same"


def bisect(_folder: Path, _sample: Path) -> Rows:
    found = bisect_speed.measure()
    for name, side in (("`git bisect run`", found.baseline), ("`hostgate bisect`", found.hostgate)):
        yield f"{name}, 200 commits on Hermes", f"{side.seconds:.0f} s, {side.runs} host runs"
    yield "Bisect against the baseline", f"{found.speed_up:.1f}x"


def empty_cache(folder: Path, sample: Path) -> Rows:
    env = {**os.environ, "HOSTGATE_CACHE": str(folder / "cache")}
    first = measure("release-check", "--repo", sample, "--out", folder / "first", env=env)
    yield "First release check on an empty cache", f"{first.wall:.0f} s, {first.cpu:.0f} s of CPU"


PARTS: dict[str, Callable[[Path, Path], Rows]] = {
    "check": check,
    "bisect": bisect,
    "doors": doors.rows,
    "scaling": scaling.rows,
    "empty-cache": empty_cache,
}


def main() -> None:
    if unknown := set(sys.argv[1:]) - PARTS.keys():
        sys.exit(f"Unknown part {min(unknown)}. Choose from: {', '.join(PARTS)}.")
    print("| What | Measured |\n|---|---|")
    for name in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            write_sample(Path(folder, "sample"))
            for what, figure in PARTS[name](Path(folder), Path(folder, "sample")):
                print(f"| {what} | {figure} |", flush=True)


if __name__ == "__main__":
    main()
