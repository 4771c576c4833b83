"""`report.json`. Keys are only ever added while `schema` stays 1."""

import json
from dataclasses import asdict

from hostgate.core.model import Json
from hostgate.report.gate import Report, Row


def _cell(row: Row) -> Json:
    return {
        "id": row.cell.name,
        "verdict": row.verdict,
        "reason": row.record.reason,
        "waived": bool(row.waivers),
        "suite": row.cell.suite,
        "host": row.cell.host,
        "rerun": row.rerun,
        **row.record.model_dump(mode="json", exclude={"format", "cell", "plan", "fingerprint"}),
    }


def data(report: Report) -> Json:
    plan = report.plan
    return {
        "schema": 1,
        "decision": report.decision,
        "headline": report.headline,
        "reasons": report.reasons,
        "plugin": plan.plugin,
        "commit": plan.commit,
        "counts": report.counts,
        "notes": plan.notes,
        "artifacts": {host: shipped.model_dump() for host, shipped in report.artifacts.items()},
        "previous": {host.label: host.previous.model_dump() for host in plan.hosts if host.previous},
        "waivers": [{**waiver.model_dump(), "applied_to": report.waived_by(waiver)} for waiver in plan.waivers],
        "against": asdict(report.comparison) if report.comparison else None,
        "cells": [_cell(row) for row in report.rows],
    }


def render(report: Report) -> str:
    # Printed in a CI log, "##[" would start a command wherever in a line it stood.
    return json.dumps(data(report), indent=1).replace("##[", r"##\u005b") + "\n"
