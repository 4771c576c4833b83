"""The case for hosts on which the tool arrives over MCP. Its variant is the mode."""

from pathlib import PurePath

from hostgate.core.plan import Cell
from hostgate.core.turn import Setup
from hostgate.run.worker.checks import Checks
from hostgate.run.worker.lab import Lab
from hostgate_corpus import scenarios
from hostgate_corpus.retrieval.config import RetrievalConfig
from hostgate_corpus.retrieval.judging import retrieves, unprompted
from hostgate_corpus.retrieval.prompts import POSITIVE


def _same_program(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Hosts spell a program's path in their own way, so only the names are compared."""
    return [PurePath(word).name for word in one] == [PurePath(word).name for word in other]


def test_mcp(lab: Lab, check: Checks, config: RetrievalConfig, cell: Cell) -> None:
    question, setup = config.question(POSITIVE), Setup({"mode": cell.variant})
    turn = lab.once(scenarios.restart, question, setup).after
    retrieves(check, turn, config.tool, cell.variant)
    servers = turn.inspection.mcp
    if not check.that("declared", servers, "the plugin declares an MCP server", f"{len(servers)} declared"):
        return
    reports = lab.once(scenarios.mcp_reports, question, setup)
    for server in servers:
        observed = f"{server.name} is {server.state} after {server.starts} start(s)"
        healthy = server.state == "connected" and server.starts <= 1
        check.that("initialises", healthy, "the server connects, with no failed entry and no restart", observed)
        if report := reports.get(server.name):
            running = report.alive and any(_same_program(report.command_line, seen) for seen in turn.processes)
            check.that("alive", running, "the server's process stays alive", "it does" if running else "it exited")
            stray = report.stray_lines
            check.that("clean-stdout", not stray, "the server's stdout holds JSON-RPC alone", stray or "it does")
    listed = [tool for report in reports.values() for tool in report.tools or ()]
    if cell.variant == "on_demand":
        unprompted(lab, check, config.tool)
        if reports:
            check.that("tool-listed", config.tool in listed, f"tools/list holds {config.tool}", listed)
    elif reports:
        answered = all(report.tools is not None for report in reports.values())
        check.that("list-empty", answered and not listed, "tools/list is empty", listed if answered else "no answer")
