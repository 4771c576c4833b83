"""A user's own pytest cases. They are planned from the source text, so that none can vanish at collection."""

import ast
from collections.abc import Iterator
from pathlib import Path

from hostgate.api.suite import Scope, Suite
from hostgate.core.errors import InputError
from hostgate.core.model import Model, digest
from hostgate.core.plan import Case
from hostgate.core.record import Verdict, outcome
from hostgate.core.target import RepoPath
from hostgate.system.files import sha256
from hostgate_corpus.scenarios import Order


class OwnTestsConfig(Model):
    files: tuple[RepoPath, ...] = ()


def _tests(node: ast.AST, prefix: str = "") -> Iterator[str]:
    """Every function that pytest would take for a test, also one under an `if` that may never run."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            is_fixture = any(
                "fixture" in ast.unparse(mark).partition("(")[0].split(".") for mark in child.decorator_list
            )
            yield from [prefix + child.name] if child.name.startswith("test") and not is_fixture else ()
        elif isinstance(child, ast.ClassDef):
            yield from _tests(child, f"{prefix}{child.name}::") if child.name.startswith("Test") else ()
        else:
            yield from _tests(child, prefix)


def _cases(name: str, path: Path) -> Iterator[Case]:
    try:
        tests = list(_tests(ast.parse(path.read_bytes(), name)))
    except OSError as error:
        raise InputError(f"tests.files names {name}, which cannot be read: {error.strerror}.") from None
    except (SyntaxError, ValueError) as error:
        yield Case(id=path.stem, decided=outcome(Verdict.ERROR, f"{name} cannot be parsed: {error}"))
        return
    if not tests:
        raise InputError(f"tests.files names {name}, which defines no test. Name its functions test_...")
    # The helpers beside it are inputs too.
    params = {"declared": tests, "source": digest([sha256(file) for file in sorted(path.parent.glob("*.py"))])}
    for test in tests:
        variant = test.replace("::", ".")
        yield Case(id=path.stem, variant=variant, test=f"{name}::{test}", order=Order.COLD, plain=True, params=params)


class OwnTests(Suite[OwnTestsConfig]):
    config = OwnTestsConfig
    folder = None
    always = True

    def cases(self, config: OwnTestsConfig, scope: Scope) -> Iterator[Case]:
        for name in config.files:
            yield from _cases(name, scope.target_folder / name)
