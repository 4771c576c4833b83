"""The cells that run a plugin's commands, on the fake host, and the sample on its real ones."""

from types import SimpleNamespace

import pytest

from hostgate.core.host import Inspection
from hostgate.core.record import Verdict
from hostgate.run.worker.checks import Checks
from hostgate.system.profile import Profile
from hostgate_corpus.learning import cases
from hostgate_corpus.learning.config import LearningConfig
from hostgate_corpus.samples import write_sample
from support import hostgate

TARGET = """\
[plugin]
id = "greeter"
suites = ["learning"]

[hosts.toy]
package = "plugin"
config_file = "{plugin_data}/settings.json"
config = { url = "{distiller_url}" }
"""
TABLE = {
    "doctor": "echo {host} is well; diff -rq {artifact} {plugin_root} || echo install_drift = true",
    "repair": "cp -R {artifact}/. {plugin_root}; rm -f {plugin_root}/extra",
    "drift_file": "__init__.py",
}
DRIFTS = "setup = ['touch extra']\n"
REUSE = ("learning/claude-code/reuse", "learning/codex/reuse")


def check(toy, cell, *, body="", host="", target=TARGET, **table):
    keys = "".join(f"{key} = '{value}'\n" for key, value in (TABLE | table).items())
    toy.change(body, target=target, more=f"{host}[learning]\nhealthy = ['hermes is well']\n{keys}")
    return toy.check("--only", f"learning/toy/{cell}")


def cell_of(toy, cell, **more):
    return check(toy, cell, **more).cells[f"learning/toy/{cell}"]


def test_drift_is_repaired_before_anything_is_trusted(toy):
    cell = cell_of(toy, "preconditions", host=DRIFTS)
    assert (cell["verdict"], "repaired" in cell["notes"][0]) == ("PASS", True), cell


@pytest.mark.parametrize(
    ("cell", "more", "says"),
    [
        ("preconditions", {"body": "raise ImportError"}, "loaded:"),
        ("preconditions", {"doctor": "echo ill"}, "doctor:"),
        (
            "preconditions",
            {"doctor": "echo hermes is well", "host": "setup = ['mkdir -m 777 cache']\n"},
            "permissions:",
        ),
        ("core", {"repair": "true", "host": DRIFTS}, "preconditions:"),
        ("repair", {"doctor": "echo hermes is well"}, "drift-seen:"),
        ("repair", {"drift_file": "init.py"}, "Did you mean '__init__.py'"),
        ("repair", {"repair": "true"}, "repaired:"),
        ("repair", {"repair": "exit 3"}, "exited 3"),
    ],
)
def test_a_broken_precondition_fails(toy, cell, more, says):
    found = cell_of(toy, cell, **more)
    assert (found["verdict"], says in found["reason"]) == ("FAIL", True), found


@pytest.mark.parametrize(
    ("cell", "more", "verdict", "says"),
    [
        ("core", {"target": TARGET.replace("{distiller_url}", "")}, "BLOCKED", "{distiller_url}"),
        ("reuse", {"role": "reuse"}, "BLOCKED", "no other host"),
        ("core", {"database": "{home}/../../other.db"}, "ERROR", "outside the throwaway home"),
    ],
)
def test_a_cell_that_cannot_run_says_why(toy, cell, more, verdict, says):
    found = cell_of(toy, cell, **more)
    assert (found["verdict"], says in found["reason"]) == (verdict, True), found


@pytest.mark.parametrize(
    ("table", "says"),
    [
        ("doctor = 'ee {hots}'", "Did you mean 'host'"),
        ("arguments = { command = 'ls' }", "has no {command}"),
        ("drift = '('", "learning.drift"),
        ("columns = { nodes = { stat = 'phase' } }", "nodes.state"),
    ],
)
def test_a_wrong_table_is_refused(toy, table, says):
    toy.change(target=TARGET, more=f"[learning]\n{table}\n")
    ran = toy.run("plan")
    assert (ran.code, says in " ".join(ran.stderr.split())) == (2, True), ran


@pytest.mark.parametrize(
    ("loaded", "doctor", "mcp", "failed"),
    [
        (True, "host_wired: true", "echo Status: ✓ Connected", []),
        (True, "interaction_ready: true", "echo enabled: true", []),
        (False, "host_wired: true", "echo enabled: true", ["loaded"]),
        (True, "host_wired: true, host_enabled: false", "echo enabled: true", ["doctor"]),
        (True, "host_wired: true", "echo Status: ✗ Failed to connect", ["mcp-get"]),
        (True, "host_wired: true", "echo Status: - Not checked", ["mcp-get"]),
        (True, "host_wired: true", "echo enabled: false", ["mcp-get"]),
        (True, "host_wired: true", "echo enabled: true; exit 1", ["mcp-get"]),
    ],
)
def test_the_reuse_check_reads_the_turn_the_doctor_and_the_host(tmp_path, loaded, doctor, mcp, failed):
    profile = Profile(tmp_path, SimpleNamespace(executable="host"), "", "", 30, None)
    profile.workspace.mkdir()
    rig = SimpleNamespace(profile=profile, values=dict, host=SimpleNamespace(format="any", environment=lambda _: {}))
    turn = SimpleNamespace(inspection=Inspection(loaded=loaded, detail=""))
    lab = SimpleNamespace(rig=rig, probe=SimpleNamespace(question=None, setup=None), ask_here=lambda *_: turn)
    cases.test_reuse(lab, found := Checks(), LearningConfig(role="reuse", doctor=f"echo {doctor}", mcp=mcp))
    assert [condition.name for condition in found.conditions if condition.verdict is not Verdict.PASS] == failed


@pytest.mark.host
def test_reuse_checks_alone_are_blocked(tmp_path):
    write_sample(tmp_path / "repo", "learning")
    ran = hostgate("release-check", "--repo", tmp_path / "repo", "--only", "learning/*/reuse", out=tmp_path / "out")
    assert (ran.code, ran.verdicts) == (1, dict.fromkeys(REUSE, "BLOCKED")), ran


@pytest.mark.host
@pytest.mark.slow
def test_the_sample_is_a_go(tmp_path):
    write_sample(tmp_path / "repo", "learning")
    ran = hostgate("release-check", "--repo", tmp_path / "repo", out=tmp_path / "out")
    assert ran.report["decision"] == "GO", ran
    assert [ran.verdicts[name] for name in REUSE] == ["PASS", "PASS"]
