"""A run that is stopped, or starved, leaves no GO, no traceback, no half cache entry and no process."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from stressing import SIGNALS, interrupt, needs_namespaces, stall_once

LOAD = ("--only", "lifecycle/toy/load")


@pytest.mark.parametrize("number", SIGNALS, ids=lambda number: number.name)
@pytest.mark.parametrize("stage", ["provision", "build", "install", "turn", "upgrade"])
def test_a_signal_at_each_stage_then_a_rerun(toy, stage, number):
    stall = stall_once(toy.folder)
    env = {"TOY_DOWNLOAD": stall} if stage == "provision" else {}
    keys = {"build": f'build = ["{stall}"]\n', "install": f'setup = ["{stall}"]\n'}
    keys["upgrade"] = f'setup = ["grep -q 1.1.0 plugin.yaml || {stall}"]\n'
    toy.change(f"os.system({stall!r})" if stage == "turn" else "pass", more=keys.get(stage, ""))
    interrupt(toy.folder, number, ["--repo", toy.repository], toy.env | env)
    ran = toy.run("report", out=toy.out)
    assert (ran.code, ran.report["decision"]) == (3, "NO-GO"), ran
    assert stage in ("provision", "build") or ran.verdicts["build/toy/default"] == "PASS"
    assert toy.check(*LOAD, env=env).code == 0


def test_two_runs_share_one_empty_cache(toy):
    env = {"TOY_DOWNLOAD": f"echo x >> {toy.folder}/downloads; sleep 1"}
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda name: toy.run("release-check", out=toy.folder / name, env=env), "ab"))
    assert [ran.report["decision"] for ran in runs] == ["GO", "GO"]
    assert (toy.folder / "downloads").read_text() == "x\n"


def test_a_download_that_fails_halfway_leaves_no_entry(toy):
    ran = toy.check(env={"TOY_DOWNLOAD": "echo half > part; echo connection reset >&2; exit 1"})
    assert (ran.code, "connection reset" in ran.cells["lifecycle/toy/load"]["reason"]) == (3, True)
    assert not list((toy.folder / "cache").rglob("part"))
    assert toy.check(*LOAD).code == 0


@needs_namespaces
@pytest.mark.parametrize("place", ["tmp", "cache", "out"])
@pytest.mark.parametrize("kilobytes", [4, 260])
def test_a_full_disk_is_an_error_and_no_verdict_on_the_plugin(toy, place, kilobytes):
    (folder := toy.folder / place).mkdir(exist_ok=True)
    toy.change(files={"plugin/data": os.urandom(30_000).hex()}, more='build = ["cp -R . ../copy"]\n')
    small = ["unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o size={kilobytes}k none "$0" && exec "$@"', folder]
    ran = toy.run("release-check", out=toy.out, prefix=small)
    assert "Traceback" not in str(ran)
    assert "FAIL" not in str(ran)
    assert ran.code == 3 or (ran.code == 0 and kilobytes > 4), ran
