"""Packing with each ecosystem's own tool."""

from pathlib import Path

from hostgate.system.process import Argv
from hostgate.system.toolbox import Toolbox


def _made_by(tools: Toolbox, argv: Argv, package: Path, into: Path, pattern: str) -> Path:
    into.mkdir(parents=True, exist_ok=True)
    before = set(into.glob(pattern))
    # Wheels take their time stamps from this variable. 1980 is the earliest that a zip can hold.
    tools.run(argv, cwd=package, env={"SOURCE_DATE_EPOCH": "315532800"}).check()
    (made,) = set(into.glob(pattern)) - before
    return made


def npm_pack(tools: Toolbox, package: Path, into: Path) -> Path:
    tools.node()
    return _made_by(tools, ["npm", "pack", "--pack-destination", into], package, into, "*.tgz")


def python_wheel(tools: Toolbox, package: Path, into: Path) -> Path:
    python = tools.python().programs["python"]
    argv: Argv = [tools.uv, "build", "--wheel", "--no-create-gitignore", "--python", python, "--out-dir", into]
    return _made_by(tools, argv, package, into, "*.whl")
