"""The lifecycle cases. They know nothing about the plugin, and ask the lab's probe."""

from hostgate.core.plan import Cell
from hostgate.core.text import excerpt
from hostgate.core.turn import Call, Question, Setup
from hostgate.run.worker.checks import Checks
from hostgate.run.worker.lab import Lab
from hostgate.system.files import differences, files_in
from hostgate_corpus import scenarios
from hostgate_corpus.lifecycle.config import LifecycleConfig


def test_install(lab: Lab, check: Checks) -> None:
    plugin, tree = lab.installed().plugin, lab.job.artifact.tree
    assert plugin
    drift = differences(tree, plugin.root)
    check.that("installed-files", not drift, "the installed files equal the artifact", drift or len(files_in(tree)))


def test_load(lab: Lab, check: Checks) -> None:
    turn = lab.ask(lab.probe.question, lab.probe.setup)
    check.loaded(turn)
    for server in turn.inspection.mcp:
        if server.out_of_reach:
            check.not_run("mcp-connects", f"{server.name} connects", "it is reached by URL, and nothing answers there")
        else:
            check.that("mcp-connects", server.state == "connected", f"{server.name} connects", server.state)


def test_turn(lab: Lab, check: Checks) -> None:
    turn = lab.ask(lab.probe.question, lab.probe.setup)
    check.completed(turn)
    check.loaded(turn)


def test_tools(lab: Lab, check: Checks, config: LifecycleConfig) -> None:
    turn = lab.ask(lab.probe.question, lab.probe.setup)
    declared = config.tools
    if declared is None:
        reports = lab.once(scenarios.mcp_reports, lab.probe.question, lab.probe.setup) if turn.inspection.mcp else {}
        declared = (*lab.job.artifact.tools, *(tool for report in reports.values() for tool in report.tools or ()))
    missing = [name for name in declared if not turn.tool(name)]
    expected = f"every declared tool is offered ({', '.join(declared) or 'it declares none'})"
    check.absent("tools-offered", turn, missing and f"not offered: {', '.join(missing)}", expected)


def test_restart(lab: Lab, check: Checks) -> None:
    run = lab.once(scenarios.restart, lab.probe.question, lab.probe.setup)
    check.completed(run.after)
    check.loaded(run.after)
    lost = [tool.name for tool in run.before.added_tools if not run.after.tool(tool.name)]
    check.absent("same-tools", run.after, lost, "no tool is lost")
    broke = [b.tool for a, b in zip(run.before.calls, run.after.calls, strict=False) if b.failed and not a.failed]
    check.absent("calls-work", run.after, broke, "no call that worked fails")
    silent = run.before.injected and not run.after.injected and f"gone: {excerpt(run.before.injected)}"
    check.absent("still-injects", run.after, silent, "injection does not stop")
    run.check_settings_kept(check)


def test_upgrade(lab: Lab, check: Checks) -> None:
    check.note(scenarios.describe_upgrade(lab))
    run = lab.once(scenarios.upgrade, lab.probe.question)
    check.completed(run.after)
    check.loaded(run.after)
    run.check_settings_kept(check)


def test_uninstall(lab: Lab, check: Checks) -> None:
    check.loaded(lab.ask(lab.probe.question, lab.probe.setup))
    rig = lab.installed()
    rig.configure(lab.probe.setup)
    rig.uninstall()
    turn = rig.ask(Question(lab.probe.question.prompt), label="after uninstall")
    if check.completed(turn):
        changed = sorted({tool.name for tool in turn.tools} ^ {tool.name for tool in lab.control().tools})
        check.that("same-tools", not changed, "the tools equal the bare host's", changed or "they do")
        check.that("nothing-injected", not turn.injected, "nothing is injected", excerpt(turn.injected) or "none")


def test_expectation(lab: Lab, check: Checks, config: LifecycleConfig, cell: Cell) -> None:
    wanted = config.expect[cell.params["at"]]
    calls = (Call(wanted.call, wanted.arguments),) if wanted.call else ()
    turn = lab.ask(Question(wanted.prompt, calls), Setup(wanted.set, wanted.env))
    check.completed(turn)
    check.loaded(turn)
    if wanted.injects:
        found = " ".join(wanted.injects.split()) in " ".join(turn.injected.split())
        check.that("injects", found, f"{wanted.injects!r} is injected", excerpt(turn.injected) or "nothing")
    if wanted.call and wanted.returns:
        made = turn.calls_to(wanted.call)
        found = any(wanted.returns in (call.result or "") and not call.failed for call in made)
        observed = excerpt(made[0].result or "") if made else "the tool is not offered"
        check.that("returns", found, f"{wanted.call} returns {wanted.returns!r}", observed)
