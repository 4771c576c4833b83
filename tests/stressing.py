"""Stopping a run in the middle, and looking for what it leaves."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from hostgate.system.process import wait_until
from hostgate.system.sandbox import isolation

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGKILL)
needs_namespaces = pytest.mark.skipif(not isolation().private_ports, reason="needs user namespaces")


def stall_once(folder):
    """A shell command that, the first time, detaches a process and hangs."""
    return f"test -e {folder}/reached || (setsid sleep 600 & touch {folder}/reached; sleep 600)"


def leftovers(folder):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid != os.getpid() and str(folder) in f"{process.cwd()} {process.cmdline()}":
                found.append(process.cmdline())
    return found


def interrupt(folder, number, flags, env):
    """Signal a release check once it has stalled. Its TMPDIR is `tmp` in the folder, and its output `out`."""
    (report := folder / "out/report.json").with_name(".hostgate").mkdir(parents=True)
    report.write_text('{"decision": "GO"}')
    command = [sys.executable, "-P", "-m", "hostgate", "release-check", "--out", report.parent, *flags]
    with subprocess.Popen(command, env=os.environ | env, stderr=subprocess.PIPE, text=True) as run:
        stalled = wait_until(lambda: (folder / "reached").exists() or run.poll() is not None, 900)
        run.send_signal(number)
        said = run.communicate(timeout=120)[1]
    assert stalled and (folder / "reached").exists(), said
    assert "Traceback" not in said
    assert wait_until(lambda: not leftovers(folder) and not any((folder / "tmp").iterdir()), 60), leftovers(folder)
    if number is signal.SIGKILL:
        assert not report.exists()
    else:
        assert (run.returncode, '"decision": "NO-GO"' in report.read_text()) == (130, True)
