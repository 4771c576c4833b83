"""What `--github` hands to the GitHub Actions runner."""

import json
import os
import platform
from pathlib import Path

from hostgate.core.errors import InputError
from hostgate.core.model import digest
from hostgate.core.plan import Plan
from hostgate.report import github
from hostgate.report.gate import Report
from hostgate.system.cache import cache_root

MAX_MATRIX_JOBS = 256
_OUTPUT, _SUMMARY = "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"


def require_runner() -> None:
    for name in (_OUTPUT, _SUMMARY):
        if not os.environ.get(name):
            raise InputError(f"--github is for a step of GitHub Actions, and {name} is not set. Drop the flag.")


def _append(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        file.write(text)


def put_plan(plan: Plan, labels: list[str]) -> None:
    require_runner()
    if len(labels) > MAX_MATRIX_JOBS:
        raise InputError(f"The plan has {len(labels)} hosts, and GitHub runs {MAX_MATRIX_JOBS} at most. List fewer.")
    # `inputs` covers the target file and the drivers' lock files. Python hosts belong to one interpreter.
    key = digest(plan.inputs, [host.wanted.model_dump() for host in plan.hosts], platform.python_version())
    _append(_OUTPUT, f"hosts={json.dumps(labels)}\ncache={cache_root()}\ncache-key={key[:20]}\n")


def put_report(report: Report) -> None:
    _append(_SUMMARY, github.summary(report))
    _append(_OUTPUT, f"decision={report.decision}\n")
    print(*github.annotations(report), sep="\n")
