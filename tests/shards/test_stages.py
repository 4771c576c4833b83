"""`plan`, `build`, `stage` and `report`, on a real host."""

import json
import shutil
import subprocess
import sys

import pytest

from hostgate.run.store import Store
from small_target import HOST, SECOND_HOST, write_small_sample
from support import ROOT, commit, edit, hostgate

STAGES = ("install", "cases", "upgrade")


@pytest.fixture
def repo(tmp_path):
    return write_small_sample(tmp_path / "repo", previous="v0.2.0")


def decision(*arguments, **where):
    return hostgate("report", *arguments, **where).report["decision"]


@pytest.mark.host
@pytest.mark.slow
def test_stages_in_one_folder_are_go_only_after_the_last(repo, tmp_path):
    where = {"cwd": repo, "out": tmp_path / "out"}
    planned = json.loads(hostgate("plan", "--json", cwd=repo).stdout)
    assert hostgate("build", "--host", HOST, **where).code == 0
    for name in STAGES:
        assert decision(**where) == "NO-GO"
        ran = hostgate("stage", name, "--host", HOST, **where)
        assert ran.code == 0, ran
        assert not (ran.out / "report.json").exists()
    ran = hostgate("report", "--require-go", "--repo", repo, "--host", HOST, **where)
    assert (ran.code, planned["hosts"], list(ran.cells)) == (0, [HOST], planned["cells"]), ran
    commit(repo, {"new": ""})
    assert decision("--ref", "HEAD", **where) == "NO-GO"


@pytest.mark.host
@pytest.mark.slow
@pytest.mark.parametrize("name", STAGES)
def test_a_stage_alone_builds_what_it_needs(repo, tmp_path, name):
    where = {"cwd": repo, "out": tmp_path / "out"}
    assert hostgate("build", "--unreleased", **where).code == 0
    stale = Store(where["out"]).plan().digest
    ran = hostgate("stage", name, **where)
    assert ran.code == 0, ran
    store = Store(ran.out)
    assert {cell.stage for cell in store.plan().chosen()} == {"build", name}
    assert stale not in {record.plan for record in store.all()}  # a build of another plan is not taken
    assert decision(**where) == "PARTIAL"


def test_a_stage_refuses_a_build_that_is_not_its_own(repo, tmp_path):
    def stage(*flags):
        return hostgate("stage", "install", "--built", tmp_path / "built", *flags, cwd=repo, out=tmp_path / "out")

    assert "holds no readable plan.json" in stage().stderr
    assert hostgate("build", cwd=repo, out=tmp_path / "built").code == 0
    assert "another commit, target file or set of flags" in stage("--unreleased").stderr
    next((tmp_path / "built").glob("artifacts/*/current/*.*")).write_bytes(b"other bytes")
    assert (ran := stage()).code == 3
    assert "does not hold the artifact that was built" in ran.stdout
    edit(repo / "hostgate.toml", "[plugin]", "[plugin]\nsuites = ['lifecycle']")
    assert stage().code == 2


@pytest.mark.host
@pytest.mark.slow
def test_two_hosts_add_up_by_either_route(tmp_path):
    repo = write_small_sample(tmp_path / "repo", (HOST, SECOND_HOST), previous="none")

    def merged(*names):
        return decision(*(word for name in names for word in ("--shard", tmp_path / name)), out=tmp_path / "all")

    assert hostgate("build", cwd=repo, out=tmp_path / "built").code == 0
    for number, host in enumerate((HOST, SECOND_HOST)):
        flags = ["--host", host, "--repo", shutil.copytree(repo, tmp_path / f"clone{number}")]
        ran = hostgate("stage", "all", "--built", tmp_path / "built", *flags, out=tmp_path / f"stage{number}")
        assert ran.code == 0, ran
        assert hostgate("release-check", *flags, out=tmp_path / f"check{number}").report["decision"] == "PARTIAL"
    assert merged("built", "stage0", "stage1") == merged("check0", "check1") == "GO"
    assert merged("stage0", "stage1") == merged("check0") == "PARTIAL"
    assert merged("built", "stage0") == merged("check0", "check1", "stage1") == "NO-GO"


@pytest.mark.host
@pytest.mark.slow
def test_the_nox_sessions_share_flags_and_pass_exit_codes_on(repo, tmp_path):
    def nox(*sessions):
        flags = ["--repo", repo, "--out", tmp_path / "out", "--require-go"]
        command = [
            sys.executable,
            "-m",
            "nox",
            "-f",
            ROOT / "noxfile.py",
            "--envdir",
            tmp_path / "nox",
            "-s",
            *sessions,
        ]
        return subprocess.run([*command, "--", *flags], check=False).returncode

    assert nox("build", "report") == 3
    assert nox(*(f"{name}({HOST})" for name in STAGES), "report") == 0
