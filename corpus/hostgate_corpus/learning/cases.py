"""The learning cases. The baselines share one running host, and each looks only at the rows of its own tasks."""

from functools import partial

from hostgate.core.errors import InputError, PluginError
from hostgate.core.record import Verdict
from hostgate.core.template import render
from hostgate.core.text import excerpt, printable, suggest
from hostgate.run.worker.checks import Checks
from hostgate.run.worker.lab import Lab
from hostgate.run.worker.rig import Rig
from hostgate.system.files import differences, files_in
from hostgate_corpus.learning import baselines
from hostgate_corpus.learning.bench import Bench
from hostgate_corpus.learning.config import LearningConfig
from hostgate_corpus.learning.database import Database
from hostgate_corpus.learning.distiller import DISTILLER
from hostgate_corpus.learning.doctor import Diagnosis, diagnose, open_to_all, run, unboxed


def _doctor(rig: Rig, config: LearningConfig) -> Diagnosis:
    return diagnose(config, run(rig, config.doctor))


def _output(rig: Rig, command: str) -> str:
    if not (result := run(rig, command)).ok:
        raise PluginError("command", f"`{command}` succeeds", str(result))
    return result.output


def _healthy(check: Checks, diagnosis: Diagnosis) -> bool:
    return check.that("doctor", not diagnosis.complaints, "the plugin's doctor finds it healthy", diagnosis)


def _permissions(check: Checks, rig: Rig) -> None:
    assert rig.plugin
    found = excerpt(", ".join(open_to_all(rig.plugin.root)))
    check.that("permissions", not found, "nothing in the installed tree is world-writable", found or "nothing is")


def _repair(lab: Lab, check: Checks, config: LearningConfig) -> Diagnosis:
    rig = lab.rig
    assert rig.plugin
    rig.stop()
    _output(rig, config.repair)
    left = "; ".join(differences(lab.job.artifact.tree, rig.plugin.root)[:10])
    check.that("repaired", not left, "after the repair the installed files equal the artifact", left or "they do")
    return _doctor(rig, config)


def test_preconditions(lab: Lab, check: Checks, config: LearningConfig) -> None:
    rig, turn = lab.rig, lab.ask_here(lab.probe.question, lab.probe.setup)
    if (diagnosis := _doctor(rig, config)).drifted:
        check.note("The doctor reported drift, so the plugin was repaired and the host started anew.")
        diagnosis = _repair(lab, check, config)
        rig.configure(lab.probe.setup)  # a repair may write its own settings over the distiller's
        turn = rig.ask(lab.probe.question)
    check.completed(turn)
    check.loaded(turn)
    _healthy(check, diagnosis)
    _permissions(check, rig)


def test_repair(lab: Lab, check: Checks, config: LearningConfig) -> None:
    rig = lab.installed()
    rig.configure(lab.probe.setup)
    assert rig.plugin
    if config.drift_file not in (shipped := files_in(lab.job.artifact.tree)):
        observed = f"it is not. {excerpt(suggest(config.drift_file, shipped))}"
        raise PluginError("drift-seen", f"{config.drift_file} (learning.drift_file) is in the package", observed)
    file = rig.plugin.root / config.drift_file
    if _doctor(rig, config).drifted:  # or the drift below would prove nothing
        _healthy(check.under("first"), _repair(lab, check.under("first"), config))
    edited = file.read_bytes() + b"\n"
    file.unlink()  # it may be a link to a file outside this profile
    file.write_bytes(edited)
    diagnosis = _doctor(rig, config)
    check.that("drift-seen", diagnosis.drifted, f"the doctor reports an edit of {config.drift_file}", diagnosis)
    _healthy(check, _repair(lab, check, config))
    _permissions(check, rig)


def _baseline(lab: Lab, check: Checks, config: LearningConfig, baseline: baselines.Baseline) -> None:
    test_preconditions(lab, before := Checks(), config)
    check.notes += before.notes
    if unmet := [str(condition) for condition in before.conditions if condition.verdict is not Verdict.PASS]:
        raise PluginError("preconditions", "the preconditions hold", "; ".join(unmet))
    rig = lab.rig
    path = (rig.profile.home / render(config.database, rig.values())).resolve()
    if not path.is_relative_to(rig.profile.root.resolve()):
        raise InputError(f"`learning.database` leads to {path}, outside the throwaway home. Start it with {{home}}.")
    baseline.judge(Bench(config, Database(path, config), DISTILLER.get(), rig.ask, partial(_output, rig)), check)


def test_core(lab: Lab, check: Checks, config: LearningConfig) -> None:
    _baseline(lab, check, config, baselines.CORE)


def test_retry(lab: Lab, check: Checks, config: LearningConfig) -> None:
    _baseline(lab, check, config, baselines.RETRY)


def test_governance(lab: Lab, check: Checks, config: LearningConfig) -> None:
    _baseline(lab, check, config, baselines.GOVERNANCE)


def test_reuse(lab: Lab, check: Checks, config: LearningConfig) -> None:
    check.note("This is a regression check. It shows nothing about learning on this host.")
    # A host's `mcp get` may only echo its settings, so a turn shows whether the server starts.
    check.loaded(lab.ask_here(lab.probe.question, lab.probe.setup))
    _healthy(check, _doctor(lab.rig, config))
    result = run(lab.rig, config.mcp)
    known = result.ok and config.mcp_healthy.search(unboxed(result.output))
    expected = f"the host's answer on the MCP server matches '{config.mcp_healthy.pattern}'"
    check.that("mcp-get", known, expected, printable(str(result)))
