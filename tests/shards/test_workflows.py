import hashlib
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml
from uv import find_uv_bin

from hostgate.cli.workflow import write_workflow
from hostgate.core.errors import InputError
from hostgate.system import toolchain
from hostgate.system.cache import Entry
from small_target import HOST, write_small_sample
from support import ROOT, commit, edit, git
from workflow_runner import Run

USERS, OURS, ACTION = ROOT / "ci/release-gate.yml", ROOT / ".github/workflows/ci.yml", ROOT / "ci/action.yml"


def test_writing_the_workflow_never_overwrites(tmp_path):
    path = write_workflow(tmp_path)
    assert (path, path.read_bytes()) == (tmp_path / ".github/workflows/release-gate.yml", USERS.read_bytes())
    assert write_workflow(tmp_path) == path
    path.write_bytes(b"mine")
    with pytest.raises(InputError, match="exists already"):
        write_workflow(tmp_path)
    assert path.read_bytes() == b"mine"


def test_the_wheel_holds_the_workflow_and_the_page(tmp_path):
    subprocess.run([find_uv_bin(), "build", "--quiet", "--out-dir", tmp_path, ROOT], check=True)  # by way of the sdist
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert wheel.read("hostgate/cli/release-gate.yml") == USERS.read_bytes()
        assert "hostgate/report/page/report.html.jinja" in wheel.namelist()


@pytest.fixture
def laid_out(tmp_path):
    """Both workflows where GitHub would find them, and the action where each looks for it."""
    git(tmp_path, "init", "--quiet")
    shutil.copy(OURS, write_workflow(tmp_path).parent)
    for folder in ("ci", ".github/hostgate/ci"):
        (tmp_path / folder).mkdir(parents=True)
        shutil.copy(ACTION, tmp_path / folder)
    return tmp_path


def actionlint():
    if found := shutil.which("actionlint"):
        return [found]
    entry = Entry("tests", "actionlint")
    return [entry.ensure(lambda prefix: toolchain._install("actionlint >=1.7", prefix)) / "bin/actionlint"]


def zizmor():
    return [Path(sys.executable).with_name("zizmor"), "--offline", "--strict-collection", "."]


@pytest.mark.parametrize("linter", [actionlint, zizmor])
def test_the_workflows_pass(linter, laid_out):
    def lint():
        return subprocess.run(linter(), cwd=laid_out, capture_output=True, text=True, check=False)

    assert (clean := lint()).returncode == 0, clean.stdout + clean.stderr
    edit(laid_out / ".github/workflows/release-gate.yml", '"$TAG"', '"${{ github.event.head_commit.message }}"')
    assert (broken := lint()).returncode
    assert "head_commit.message" in broken.stdout


def test_only_publish_may_write_and_no_job_gets_a_secret():
    for file in (USERS, OURS):
        workflow = yaml.safe_load(file.read_bytes())
        assert workflow["permissions"] == {}
        assert "secrets." not in file.read_text(encoding="utf-8")
        for name, job in workflow["jobs"].items():
            assert job["permissions"] == {"contents": "write" if name == "publish" else "read"}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = write_small_sample(tmp_path_factory.mktemp("repository"), previous="v0.2.0")
    write_workflow(folder)
    commit(folder, {}, "Add the gate")
    return folder


def start(repository, folder, *jobs, **event):
    return Run(repository / ".github/workflows/release-gate.yml", repository, folder, **event).start(*jobs)


def decided(run):
    return json.loads((run.artifacts / "hostgate-report/report.json").read_bytes())


def again(tagged, folder, *jobs, damage=lambda _: None, tag="v0.3.0", **results):
    """The last jobs of the tagged run once more, on a copy of its artifacts."""
    run = Run(USERS, tagged.repository, folder, event="push", tag=tag)
    run.jobs = tagged.jobs | {name: {"result": result} for name, result in results.items()}
    shutil.copytree(tagged.artifacts, run.artifacts, dirs_exist_ok=True)
    damage(run.artifacts)
    return run.start(*jobs)


@pytest.mark.host
def test_a_tag_goes_from_build_to_release_unless_anything_is_amiss(repository, tmp_path):
    tagged = start(repository, tmp_path / "run", event="push", tag="v0.3.0")
    assert tagged.results == dict.fromkeys(("build", "test", "gate", "publish"), "success"), tagged.log
    assert tagged.summary.read_text(encoding="utf-8").startswith("# GO")
    assert "\n::notice title=hostgate%3A GO::" in tagged.log
    tested = next(cell["artifact"] for cell in decided(tagged)["cells"] if cell["id"] == f"lifecycle/{HOST}/load")
    assert {path.name for path in tagged.published.iterdir()} == {tested["name"], "SHA256SUMS"}
    assert hashlib.sha256((tagged.published / tested["name"]).read_bytes()).hexdigest() == tested["sha256"]
    called = (tagged.folder / "gh").read_text(encoding="utf-8").splitlines()
    assert called[:3] == ["release", "create", "v0.3.0"]
    assert f"./{tested['name']}" in called

    def swap(pattern):
        return lambda artifacts: next(artifacts.glob(pattern + tested["name"])).write_bytes(b"other bytes")

    stopped = {
        "does not match the plugin's version": {"tag": "v0.4.0"},
        "cells are ERROR": {"damage": lambda artifacts: shutil.rmtree(artifacts / f"hostgate-shard-{HOST}")},
        "The shard build is missing": {"damage": lambda artifacts: shutil.rmtree(artifacts / "hostgate-build")},
        "cannot be shipped": {"damage": swap("hostgate-build/**/current/")},
        "A job before the gate failed": {"test": "cancelled"},
    }
    for number, (says, how) in enumerate(stopped.items()):
        run = again(tagged, tmp_path / str(number), "gate", "publish", **how)
        assert (run.results["gate"], run.results["publish"]) == ("failure", "skipped"), says
        assert any(line.startswith("::error") and says in line for line in run.log.splitlines()), run.log
    run = again(tagged, tmp_path / "swapped", "publish", damage=swap("hostgate-release/"))
    assert run.results["publish"] == "failure"
    assert not run.published.exists()


@pytest.mark.slow
def test_the_gate_fails_a_pull_request_whose_package_does_not_build(tmp_path):
    repository = write_small_sample(tmp_path / "repository")
    write_workflow(repository)
    commit(repository, {"scripts/build.mjs": "console.log('::error::planted'); process.exit(1)"})
    run = start(repository, tmp_path / "run", event="pull_request")
    assert run.results == {"build": "failure", "test": "failure", "gate": "failure", "publish": "skipped"}, run.log
    assert f"::error title=FAIL build/{HOST}/default::" in run.log
    assert "planted" in run.log
    assert "::error::planted" not in run.log
    assert decided(run)["decision"] == "NO-GO"


@pytest.mark.slow
def test_a_scheduled_run_plans_the_latest_hosts_alike_in_every_job(repository, tmp_path):
    run = start(repository, tmp_path, "build", event="schedule")
    plan = json.loads((run.artifacts / "hostgate-build/plan.json").read_bytes())
    assert (plan["unreleased"], plan["hosts"][0]["wanted"]["version"]) == (True, "latest")
    run.jobs["test"] = {"result": "cancelled"}
    assert run.start("gate").results["gate"] == "failure"
    assert {cell["id"].split("/")[0] for cell in decided(run)["cells"] if cell["verdict"] == "PASS"} == {
        "build",
        "contracts",
    }


@pytest.mark.slow
def test_the_action_installs_the_hostgate_beside_it(repository, tmp_path):
    run = start(repository, tmp_path, "build", event="pull_request", install=True)
    assert run.jobs["build"] == {"result": "success", "outputs": {"hosts": json.dumps([HOST])}}, run.log


@pytest.mark.host
@pytest.mark.slow
def test_our_own_workflow_gates_the_sample(repository, tmp_path):
    run = Run(OURS, ROOT, tmp_path, event="push")
    run.workflow["env"]["FLAGS"] += f" --target {shutil.copy(repository / 'hostgate.toml', tmp_path)}"
    run.jobs["checks"] = {"result": "success"}  # it would run these tests
    assert set(run.start("build", "test", "gate").results.values()) == {"success"}, run.log
    assert decided(run)["decision"] == "GO"
