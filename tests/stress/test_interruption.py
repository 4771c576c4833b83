"""A run that is stopped, or starved, leaves no GO, no traceback, no half cache entry and no process."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from hostgate.system.process import wait_until
from hostgate.system.sandbox import isolation

LOAD = ("--only", "lifecycle/toy/load")
needs_namespaces = pytest.mark.skipif(not isolation().private_ports, reason="needs user namespaces")


def leftovers(toy):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid != os.getpid() and str(toy.folder) in f"{process.cwd()} {process.cmdline()}":
                found.append(process.cmdline())
    return found


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
@pytest.mark.parametrize("stage", ["provision", "build", "install", "turn"])
def test_a_signal_at_each_stage_then_a_rerun(toy, stage, number):
    reached = toy.folder / "reached"
    stall = f"test -e {reached} || (setsid sleep 600 & touch {reached}; sleep 600)"
    env = {"TOY_DOWNLOAD": stall} if stage == "provision" else {}
    keys = {"build": f'build = ["{stall}"]\n', "install": f'setup = ["{stall}"]\n'}
    toy.change(f"os.system({stall!r})" if stage == "turn" else "pass", more=keys.get(stage, ""))
    (toy.out / ".hostgate").mkdir(parents=True)
    (toy.out / "report.json").write_text('{"decision": "GO"}')
    command = [sys.executable, "-m", "hostgate", "release-check", "--out", toy.out]
    with subprocess.Popen(
        command, cwd=toy.repository, env=os.environ | toy.env | env, stderr=subprocess.PIPE, text=True
    ) as run:
        assert wait_until(reached.exists, 120)
        run.send_signal(number)
        said = run.communicate(timeout=120)[1]
    assert "Traceback" not in said
    assert wait_until(lambda: not leftovers(toy) and not any((toy.folder / "tmp").iterdir()), 60), leftovers(toy)
    if number is signal.SIGKILL:
        assert not (toy.out / "report.json").exists()
    else:
        assert (run.returncode, (toy.out / "report.json").exists()) == (130, True)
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
