"""`plan`, `build`, `stage` and `report`: on the fake host, and in the slow tests on real ones."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hostgate.run.store import Store
from hostgate.system.cache import cache_root
from hostgate.system.files import sha256
from small_target import HOST, SECOND_HOST, write_small_sample
from support import ROOT, hostgate

STAGES = ("install", "cases", "upgrade")


def decision(toy, *flags):
    return toy.run("report", *flags, out=toy.out).report["decision"]


def test_stages_in_one_folder_are_go_only_after_the_last(toy):
    planned = json.loads(toy.run("plan", "--json").stdout)
    assert toy.run("build", "--host", "toy", out=toy.out).code == 0
    for name in STAGES:
        if name == STAGES[-1]:
            assert decision(toy) == "NO-GO"
        ran = toy.run("stage", name, "--host", "toy", out=toy.out)
        assert ran.code == 0, ran
        assert not (ran.out / "report.json").exists()
    ran = toy.run("report", "--require-go", "--host", "toy", out=toy.out)
    assert (ran.code, planned["hosts"], list(ran.cells)) == (0, ["toy"], planned["cells"]), ran
    toy.change("pass")
    assert decision(toy, "--ref", "HEAD") == "NO-GO"


@pytest.mark.slow
def test_a_stage_alone_builds_what_it_needs_and_drops_another_commits_records(toy):
    for name in STAGES:
        toy.change(f"{name} = 1")
        ran = toy.run("stage", name, out=toy.out)
        assert ran.code == 0, ran
        plan = Store(toy.out).plan()
        assert {cell.stage for cell in plan.chosen()} == {"build", name}
        assert {(r.cell, r.plan) for r in Store(toy.out).all()} == {(cell, plan.digest) for cell in plan.selected}
    assert decision(toy) == "PARTIAL"


def test_a_stage_refuses_a_build_that_is_not_its_own(toy):
    def stage():
        return toy.run("stage", "install", "--built", built, out=toy.out)

    built = toy.folder / "built"
    assert toy.run("build", out=built).code == 0
    next(built.glob("artifacts/*/current/*.*")).write_bytes(b"other bytes")
    assert (ran := stage()).code == 3
    assert "does not hold the artifact that was built" in ran.stdout
    toy.change("pass")
    assert (ran := stage()).code == 2
    assert "another commit, target file or set of flags" in ran.stderr


@pytest.mark.host
@pytest.mark.slow
def test_two_real_hosts_add_up_by_either_route(tmp_path):
    repo = write_small_sample(tmp_path / "repo", (HOST, SECOND_HOST), previous="none")

    def merged(*names):
        shards = (word for name in names for word in ("--shard", tmp_path / name))
        return hostgate("report", *shards, out=tmp_path / "all").report["decision"]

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
def test_the_nox_sessions_share_flags_and_pass_exit_codes_on(tmp_path):
    def nox(*sessions):
        command = [sys.executable, "-m", "nox", "--envdir", tmp_path / "nox", "-s", *sessions]
        flags = ["--repo", repo, "--out", tmp_path / "out", "--require-go"]
        return subprocess.run([*command, "--", *flags], cwd=ROOT, check=False).returncode

    # Each session finds its environment ready: the one that runs this test.
    for name in ("build", "report", *(f"{stage}-{HOST}" for stage in STAGES)):
        (folder := tmp_path / "nox" / name).mkdir(parents=True)
        for part in ("bin", "pyvenv.cfg"):
            (folder / part).symlink_to(Path(sys.prefix, part))
        (folder / "installed").write_text(sha256(ROOT / "pyproject.toml"), encoding="utf-8")
    repo = write_small_sample(tmp_path / "repo")
    assert nox("build", "report") == 3
    assert nox(*(f"{name}({HOST})" for name in STAGES), "report") == 0


def test_a_stage_refuses_a_build_that_lost_its_sibling(toy):
    toy.change(more='siblings = ["engine"]\n', files={"engine/package.json": '{"name": "engine", "version": "1.0.0"}'})
    built = toy.folder / "built"
    toy.run("build", out=built, env={"HOSTGATE_CACHE": str(cache_root().parent)})  # which has Node
    next(built.glob("artifacts/*/current/siblings/*")).unlink()
    ran = toy.run("stage", "install", "--built", built, out=toy.out)
    assert (ran.code, "lacks a sibling" in ran.stdout) == (3, True), ran
