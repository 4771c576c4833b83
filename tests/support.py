"""Running hostgate as a user does, and making repositories for it."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from hostgate.builder.git import FIXED_AUTHOR

ROOT = Path(__file__).parent.parent


@dataclass
class Ran:
    code: int
    stdout: str
    stderr: str
    out: Path | None

    @property
    def report(self):
        assert (self.out / "report.json").exists(), self.stderr
        return json.loads((self.out / "report.json").read_bytes())

    @property
    def cells(self):
        return {cell["id"]: cell for cell in self.report["cells"]}

    @property
    def verdicts(self):
        return {name: cell["verdict"] for name, cell in self.cells.items()}

    @property
    def failed(self):
        """The names of the conditions that failed, in any cell."""
        return {c["name"] for cell in self.cells.values() for c in cell["conditions"] if c["verdict"] == "FAIL"}

    def __str__(self):
        return f"exit {self.code}\n{self.stdout}\n{self.stderr}"


def hostgate(*arguments, out=None, cwd=None, env=None, stdin="", prefix=()):
    command = [
        *prefix,
        sys.executable,
        "-P",
        "-m",
        "hostgate",
        *map(str, arguments),
        *(["--out", str(out)] if out else []),
    ]
    done = subprocess.run(
        command, cwd=cwd, env={**os.environ, **(env or {})}, input=stdin, capture_output=True, text=True, check=False
    )
    return Ran(done.returncode, done.stdout, done.stderr, out)


def git(repository, *arguments):
    command = ["git", "-c", "commit.gpgSign=false", "-c", "tag.gpgSign=false", *map(str, arguments)]
    return subprocess.check_output(command, cwd=repository, env={**os.environ, **FIXED_AUTHOR}, text=True).strip()


def commit(repository, files, message="Change", tag=None):
    """Write files, by path, and commit them. None removes a file."""
    for name, text in files.items():
        path = repository / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink() if text is None else path.write_text(text, encoding="utf-8")
    git(repository, "add", "--all")
    git(repository, "commit", "--quiet", "--allow-empty", "--message", message)
    if tag:
        git(repository, "tag", tag)
    return git(repository, "rev-parse", "HEAD")


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")
