"""`hostgate contracts`."""

import json
from pathlib import Path

from hostgate.builder.static import check_path
from hostgate.cli.flags import Flags
from hostgate.cli.terminal import show
from hostgate.core.errors import Exit, InputError


def show_findings(flags: Flags) -> int:
    try:
        checked = check_path(Path(flags.path).expanduser())
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or flags.path}: {error.strerror}.") from None
    errors = sum(finding.severity == "error" for finding in checked.findings)
    if flags.json:
        packages = [
            {"format": p.format, "path": p.folder, "id": p.identity.id, "version": p.identity.version}
            for p in checked.packages
        ]
        findings = [finding.model_dump() for finding in checked.findings]
        print(json.dumps({"schema": 1, "findings": findings, "packages": packages}))
    else:
        for package in checked.packages:
            show(f"checked {package.folder} ({package.format}) {package.identity.id} {package.identity.version}")
        for finding in checked.findings:
            show(f"\n{finding.path}: {finding.severity} {finding.code}\n  {finding.message}")
        show(f"\nErrors: {errors}. Warnings: {len(checked.findings) - errors}.")
    return Exit.NO_GO if errors else Exit.OK
