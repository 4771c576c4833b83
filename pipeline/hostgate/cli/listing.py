"""`hostgate plan`."""

import json

from hostgate.cli.flags import Flags
from hostgate.cli.opening import open_project, options
from hostgate.cli.terminal import show
from hostgate.core.errors import Exit
from hostgate.run.planning import make_plan


def show_plan(flags: Flags) -> int:
    with open_project(flags) as project:
        plan = make_plan(project, options(flags))
    cells = plan.chosen()
    hosts = [host for host in plan.hosts if any(cell.host == host.label for cell in cells)]
    if flags.github:
        from hostgate.cli import actions  # only this needs the renderers

        actions.put_plan(plan, [host.label for host in hosts])
    if flags.json:
        data = {
            "schema": 1,
            "commit": plan.commit,
            "digest": plan.digest,
            "hosts": [host.label for host in hosts],
            "cells": [cell.name for cell in cells],
            "notes": plan.notes,
        }
        print(json.dumps(data))
        return Exit.OK
    show(f"{plan.plugin} at {plan.commit}: {len(cells)} cells")
    for host in hosts:
        before = f", upgraded from {host.previous.version} ({host.previous.name})" if host.previous else ""
        show(f"\n{host.label}: plugin {host.current.version}{before}")
        for cell in plan.chosen(host.label):
            show(f"  {cell.name}" + (f"  ({cell.decided.verdict}: {cell.decided.observed})" if cell.decided else ""))
    show("\n" + "\n".join(plan.notes))
    return Exit.OK
