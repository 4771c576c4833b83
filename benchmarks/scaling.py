"""Ten times the cells, commits, plugin files or log size."""

import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.running import measure

from hostgate.builder.git import FIXED_AUTHOR, git_in

HOST = "deepseek"


def _append(path: Path, text: str) -> None:
    path.write_text(path.read_text(encoding="utf-8") + text, encoding="utf-8")


def cells(repository: Path, count: int) -> list[str]:
    table = '[[lifecycle.expect]]\nname = "e{0}"\nprompt = "PDF invoice {0}"\ninjects = "Okapi"\nset.mode = "auto"\n'
    _append(repository / "hostgate.toml", "".join(map(table.format, range(count))))
    return ["--only", f"expect/{HOST}"]


def commits(repository: Path, count: int) -> list[str]:
    head = "commit refs/heads/main\ncommitter hostgate <hostgate@invalid> 1767225600 +0000\ndata 0\n"
    change = "M 644 inline plugin-deepseek/notes\ndata <<END\n{}\nEND\n"
    stream = head + "from refs/heads/main^0\n" + "".join(head + change.format(number) for number in range(count))
    subprocess.run(["git", "fast-import", "--quiet"], input=stream, text=True, cwd=repository, check=True)
    git_in(repository).reset("--hard")
    target = repository / "hostgate.toml"
    text = target.read_text(encoding="utf-8").replace("[plugin]", '[plugin]\nprevious = "lower-version"')
    target.write_text(text.replace("[hosts.openclaw-2]", '[hosts.openclaw-2]\nprevious = "none"'), encoding="utf-8")
    return ["--unreleased", "--only", f"contracts/{HOST}"]


def files(repository: Path, count: int) -> list[str]:
    for number in range(count):
        (folder := repository / f"plugin-hermes/data/{number // 100}").mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.txt").write_text(f"Line {number} of a plugin's data.\n" * 50, encoding="utf-8")
    return ["--unreleased", "--only", "contracts/hermes", "--only", "lifecycle/hermes/turn"]


def log_megabytes(repository: Path, count: int) -> list[str]:
    flood = f"for (let n = 0; n < {count}; n++) writeSync(2, `${{'chatter '.repeat(12)}}done\\n`.repeat(10_000))"
    _append(repository / "engine/mode.mjs", f"import {{ writeSync }} from 'node:fs'\n{flood}\n")
    return ["--unreleased", "--only", f"P4-typo/{HOST}/env", "--only", f"hygiene/{HOST}/default"]


SIZES: dict[Callable[[Path, int], list[str]], int] = {cells: 4, commits: 1000, files: 500, log_megabytes: 10}


def rows(folder: Path, sample: Path) -> Iterator[tuple[str, str]]:
    for grow, small in SIZES.items():
        figures = []
        for count in (small, 10 * small):
            repository = shutil.copytree(sample, folder / f"{grow.__name__}-{count}")
            flags = grow(repository, count)
            git_in(repository).add("--all")
            git_in(repository).commit("--message", "Grow", env=FIXED_AUTHOR)
            found = measure("release-check", "--repo", repository, "--out", folder / "out", *flags)
            figures.append(f"{found.wall:.1f} s, {found.own_megabytes:.0f} MB")
        yield f"{small:,} and {10 * small:,} {grow.__name__.replace('_', ' ')}", " and ".join(figures)
