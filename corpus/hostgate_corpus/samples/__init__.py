"""Writes a sample plugin as a git repository.

A sample is its own engine (`NAME/repository/`) under the adapters that all samples share (`adapters/HOST/`). Its
0.2.0 (`NAME/previous.toml`) and each of its faults (`NAME/faults/NUMBER-NAME.toml`) are patches.
"""

import re
import tomllib
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypeVar

from hostgate.builder.git import FIXED_AUTHOR, git_in
from hostgate.core.errors import InputError, MachineError
from hostgate.core.model import Model
from hostgate.core.target import TARGET_FILE
from hostgate.core.text import suggest
from hostgate.system.files import files_in

HERE = Path(__file__).parent
Files = dict[str, str]


class Edit(Model):
    file: str  # a glob
    old: str | None = None  # every occurrence is replaced; without it, `new` is the whole file
    new: str


class Patch(Model):
    edits: tuple[Edit, ...] = ()
    remove: tuple[str, ...] = ()  # globs
    variables: dict[str, str] = {}


class Fault(Patch):
    summary: str
    red: tuple[str, ...]  # globs of the cells that must fail
    green: tuple[str, ...] = ()  # and of neighbours that must not
    hosts: tuple[str, ...] = ("*",)  # globs of the hosts on which it can occur
    says: str = ""  # a pattern that the reason of each red cell must hold
    previous: Patch = Patch()  # what 0.2.0 needs for the fault to show

    def said_in(self, reason: str) -> bool:
        return bool(re.search(self.says, reason, re.DOTALL))


class Sample(Model):
    hosts: tuple[str, ...]  # globs of adapters
    optional: tuple[str, ...] = ()
    variables: dict[str, str]  # each stands for @NAME@ in any file
    tables: dict[str, str] = {}  # by host: lines for its table in the target file, each in place of the adapter's

    def table(self, host: str, adapters: str) -> str:
        lines = [*adapters.splitlines(), *self.tables.get(host, "").splitlines()]
        lines += ["optional = true"] if host in self.optional else []
        return "".join({line.partition(" = ")[0]: f"{line}\n" for line in lines}.values())


M = TypeVar("M", bound=Model)


def _load(model: type[M], path: Path) -> M:
    return model.model_validate(tomllib.loads(path.read_text(encoding="utf-8")))


def sample_names() -> list[str]:
    return sorted(path.parent.name for path in HERE.glob("*/sample.toml"))


def hosts_of(sample: str) -> list[str]:
    globs = _load(Sample, HERE / sample / "sample.toml").hosts
    adapters = sorted(table.parent.name for table in HERE.glob("adapters/*/host.toml"))
    return [host for host in adapters if any(fnmatchcase(host, glob) for glob in globs)]


def faults(sample: str) -> dict[str, Fault]:
    return {path.stem: _load(Fault, path) for path in sorted((HERE / sample / "faults").glob("*.toml"))}


def _find_fault(sample: str, wanted: str) -> Fault:
    """By full name, by name without the number, or by number, which takes the first of its kind."""
    known = faults(sample)
    for name, fault in known.items():
        number, _, words = name.partition("-")
        if wanted in (name, words, number, str(int(number))):
            return fault
    raise InputError(f"The {sample} sample has no fault '{wanted}'. {suggest(wanted, known)}")


def _read(folder: Path) -> Files:
    names = [name for name in files_in(folder) if "__pycache__" not in name]
    return {name: (folder / name).read_text(encoding="utf-8") for name in names}


def _apply(files: Files, patch: Patch) -> Files:
    files = {name: text for name, text in files.items() if not any(fnmatchcase(name, glob) for glob in patch.remove)}
    for edit in patch.edits:
        if edit.old is None:
            files[edit.file] = edit.new
            continue
        if not (names := [name for name, text in files.items() if fnmatchcase(name, edit.file) and edit.old in text]):
            raise MachineError(f"A patch of the sample no longer applies: {edit.old!r} is not in {edit.file}.")
        files |= {name: files[name].replace(edit.old, edit.new) for name in names}
    return files


def _files(name: str, version: str, patches: list[Patch]) -> Files:
    sample = _load(Sample, HERE / name / "sample.toml")
    files = {
        ".gitignore": "dist/\nnode_modules/\n",
        **_read(HERE / "adapters/shared"),
        **_read(HERE / name / "repository"),
    }
    for host in hosts_of(name):
        adapter = _read(HERE / "adapters" / host)
        files = {**adapter, **files, TARGET_FILE: f"{files[TARGET_FILE]}\n{sample.table(host, adapter['host.toml'])}"}
    del files["host.toml"]
    variables = {"VERSION": version, **sample.variables}
    for patch in patches:
        variables |= patch.variables

    def fill(text: str) -> str:
        return re.sub(r"@([A-Z_]+)@", lambda match: variables[match[1]], text)

    files = {fill(path): fill(text) for path, text in files.items()}
    for patch in patches:
        files = _apply(files, patch)
    return files


def write_sample(folder: Path, name: str = "retrieval", fault: str | None = None) -> None:
    if name not in sample_names():
        raise InputError(f"There is no '{name}' sample. {suggest(name, sample_names())}")
    planted = _find_fault(name, fault) if fault else Fault(summary="", red=())
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not empty. Name a new or empty folder.")
    old = _files(name, "0.2.0", [_load(Patch, HERE / name / "previous.toml"), planted.previous])
    new = _files(name, "0.3.0", [planted])
    folder.mkdir(parents=True, exist_ok=True)
    git = git_in(folder)
    git.update_environment(**FIXED_AUTHOR)
    git.init("--initial-branch=main", "--template=")
    for version, files in (("0.2.0", old), ("0.3.0", new)):
        git.rm("-rqf", "--ignore-unmatch", ".")
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(text.encode())
        git.add("--all", "--force")
        git.commit("--message", f"Release {version}")
        git.tag(f"v{version}")
