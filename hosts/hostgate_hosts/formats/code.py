"""Checks of the files that a plugin runs: scripts, the modules that they import, and skills."""

import ast
import posixpath
import re
import stat
import warnings
from collections.abc import Iterator
from pathlib import PurePosixPath

from hostgate.api.format import Survey, inside

JAVASCRIPT = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".tsx", ".jsx")
# Only the imports that open a file are read. Further down, the same words may stand in a string.
_HEADER = re.compile(
    r"""[\s;\ufeff]+|(?://|\#!).*|/\*[\s\S]*?\*/|['"]use\ \w+['"]
    |(?:import|export)\b(?P<type>\s+type\b)?(?:[\w\s{},*$]*?\bfrom)?\s*['"](?P<module>[^'"\n]+)['"]
    |(?:const|let|var)\s[\w\s{},:$]+=\s*require\(['"](?P<required>[^'"\n]+)['"]\)""",
    re.VERBOSE,
)
_MAGIC = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")


def head(survey: Survey, path: str, size: int = 1 << 16) -> bytes:
    if not (survey.tree / path).is_file():
        return b""
    with (survey.tree / path).open("rb") as file:
        return file.read(size)


def spellings(module: str) -> list[str]:
    """The files that a module's path may stand for."""
    stem = re.sub(r"\.[cm]?jsx?$", "", module)
    return [module, *(f"{base}{suffix}" for base in (stem, f"{module}/index") for suffix in (*JAVASCRIPT, ".json"))]


def _javascript_imports(survey: Survey, path: str) -> Iterator[list[str]]:
    source, position = head(survey, path).decode(errors="replace"), 0
    while match := _HEADER.match(source, position):
        position, module = match.end(), match["module"] or match["required"] or ""
        if module.startswith(("./", "../")) and not match["type"]:
            target = posixpath.join(posixpath.dirname(path), module.partition("?")[0])
            yield spellings(target)


def _python_imports(survey: Survey, path: str) -> Iterator[list[str]]:
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(source := head(survey, path, 1 << 20)).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # the host's Python may be newer than ours
        return
    for node in statements:
        if isinstance(node, ast.ImportFrom) and node.level and node.module:
            module = posixpath.join(posixpath.dirname(path), *[".."] * (node.level - 1), *node.module.split("."))
            yield [f"{module}.py", f"{module}/__init__.py", module]
    for name in re.findall(rb"""['"]([\w./-]{1,200}\.[cm]?js)['"]""", source):  # a script that it starts
        if (script := inside(posixpath.join(posixpath.dirname(path), name.decode()))) and survey.exists(script):
            yield [script]


def follow_imports(survey: Survey, entry: str | None) -> None:
    """Each file that an entry imports by a relative path, directly or not, must be in the plugin."""
    queue = [entry] if entry else []
    for path in queue:
        if path in survey.followed or not path.endswith((".py", *JAVASCRIPT)):
            continue
        survey.followed.add(path)
        for candidates in (_python_imports if path.endswith(".py") else _javascript_imports)(survey, path):
            file = next((name for name in candidates if survey.exists(name) and (survey.tree / name).is_file()), None)
            if found := survey.need(path, *([file] if file else candidates)):
                queue.append(found)


def check_script(survey: Survey, path: str, *, direct: bool, by_shell: bool = False) -> None:
    """`direct` is for a file that is itself the program, and `by_shell` for one that a shell reads."""
    start = head(survey, path, 4096)
    line = start.partition(b"\n")[0]
    if direct and not (survey.tree / path).stat().st_mode & stat.S_IXUSR:
        fix = f"Run `chmod +x` on it and commit that, or start it through its interpreter: {_runner(path)} FILE."
        survey.error("script-not-executable", path, f"It is run as a program but has no execute bit. {fix}")
    if line.endswith(b"\r") and ((direct and line.startswith(b"#!")) or by_shell):
        message = "Its lines end in CRLF, and the CR becomes part of a command. Save it with LF (`eol=lf` in git)."
        (survey.error if direct else survey.warn)("script-crlf", path, message)
    if not direct or start.startswith(_MAGIC):
        return
    if line.startswith(b"#!"):
        words = [word for word in line[2:].decode(errors="replace").split() if not word.startswith("-")]
        if words[1:] and words[0].endswith("/env"):
            survey.starts(words[1])
    elif _runner(path) != "sh":  # a shell runs a file with no #! itself
        survey.error("script-no-shebang", path, f"Its first bytes must be `#!/usr/bin/env {_runner(path)}`. Add them.")


def _runner(path: str) -> str:
    return "node" if path.endswith(JAVASCRIPT) else "python3" if path.endswith(".py") else "sh"


def check_skills(survey: Survey, folder: str | None) -> None:
    if not folder or not (root := survey.tree / folder).is_dir():
        return
    for file in sorted([*root.glob("SKILL.md"), *root.glob("*/SKILL.md")]):
        path = str(PurePosixPath(file.relative_to(survey.tree)))
        front = re.match(r"\ufeff?\s*---[ \t\r]*\n(.*?)^---", head(survey, path).decode(errors="replace"), re.S | re.M)
        if not front or not re.search(r"(?m)^['\"]?description['\"]? *:", front[1]):
            message = "Hosts skip or cannot describe a skill with no `description`. Add one between two `---` lines."
            survey.warn("skill-invalid", path, message)
