"""The capture sample on real hosts."""

import os
import re
import signal
import subprocess
import sys
import tomllib
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import tomli_w

from hostgate.core.model import merge
from hostgate.core.secrets import Secrets
from hostgate.system.files import files_in, holds
from hostgate.system.janitor import remove_tree
from hostgate.system.process import wait_until
from hostgate_corpus.samples import write_sample
from support import commit, hostgate

pytestmark = pytest.mark.host
slow = pytest.mark.slow

QUICKEST = "claude-code"
OTHERS = ("codex", "openclaw-1", "openclaw-2", "hermes", "opencode")


@pytest.fixture
def flags(tmp_path):
    """The flags that gate a new sample, with more keys in the host's `capture` table."""

    def prepare(*only, host=QUICKEST, fault=None, files=None, **table):
        write_sample(repository := tmp_path / "sample", "capture", fault)
        if files:
            commit(repository, {name: change((repository / name).read_text()) for name, change in files.items()})
        target = tomllib.loads((repository / "hostgate.toml").read_text(encoding="utf-8"))
        (file := tmp_path / "target.toml").write_text(
            tomli_w.dumps(merge(target, {"hosts": {host: {"capture": table}}}))
        )
        cells = [word for glob in only or ["capture"] for word in ("--only", glob)]
        return [
            "release-check",
            "--repo",
            repository,
            "--target",
            file,
            "--host",
            host,
            *cells,
            "--out",
            tmp_path / "out",
        ]

    return prepare


def run(arguments, **more):
    return hostgate(*arguments[:-2], out=arguments[-1], **more)


def failed(cell):
    return {condition["name"] for condition in cell["conditions"] if condition["verdict"] == "FAIL"}


@slow
def test_the_sample_gives_go(tmp_path):
    write_sample(tmp_path / "sample", "capture")
    ran = hostgate("release-check", "--repo", tmp_path / "sample", out=tmp_path / "out")
    assert ran.report["decision"] == "GO", ran
    assert {f"capture/{host}/once" for host in (QUICKEST, *OTHERS)} <= set(ran.cells)


@slow
def test_each_demand_of_the_table_can_fail(flags):
    calls = [
        {"tool": "absent"},
        {"tool": "threadkeep_status", "returns": "down"},
        {"tool": "threadkeep_save_thread", "arguments": {"summary": "{marker}"}, "title": "Another"},
    ]
    table = {"title": "Another", "injects": ["Unsaid"], "calls": calls, "verify": {"holds": "true", "lacks": "false"}}
    ran = run(flags(**table, replay={"command": "exit 4", "input": {}}))
    assert {name.rpartition("/")[2]: failed(cell) for name, cell in ran.cells.items()} == {
        "setup": {"lacks"},
        "thread": {"title"},
        "once": set(),
        "context": {"injects", "in-transcript"},
        "replay": {"replayed"},
        "tools": {"call-absent", "call-threadkeep_status", "title"},
        "cleanup": set(),
    }


def test_a_replayed_hook_is_said_and_does_not_count_as_fired(flags):
    unfired = {"plugin-claude-code/hooks/hooks.json": lambda text: text.replace('"Stop"', '"PreCompact"')}
    ran = run(flags("capture/*/thread", "capture/*/replay", files=unfired, wait=2))
    assert ran.code == 1, ran
    assert failed(ran.cells[f"capture/{QUICKEST}/thread"]) == {"captured"}
    assert ran.verdicts[f"capture/{QUICKEST}/replay"] == "PASS"
    assert "replayed the hook" in ran.cells[f"capture/{QUICKEST}/replay"]["notes"][0]


@slow
def test_a_repeated_hook_that_captures_again_fails(flags):
    ran = run(flags("capture/*/replay", fault="31-captured-twice"))
    assert failed(ran.cells[f"capture/{QUICKEST}/replay"]) == {"one-copy"}


@slow
def test_a_transcript_that_is_not_there_fails(flags):
    ran = run(flags("capture/*/replay", "capture/*/context", transcript="nowhere/*"))
    assert [failed(cell) for cell in ran.cells.values()] == [{"transcript"}] * 2


def start(arguments, env):
    command = [sys.executable, "-P", "-m", "hostgate", *map(str, arguments)]
    return subprocess.Popen(command, env=os.environ | env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def test_the_real_key_reaches_no_child_argument_file_or_report(flags, server, tmp_path):
    seen = set()
    with start([*flags("capture", "lifecycle/*/turn"), "--keep"], server.env) as main:

        def look():
            with suppress(psutil.Error):
                parent = psutil.Process(main.pid)
                for child in parent.children(recursive=True):
                    with suppress(psutil.Error):
                        environ = child.environ()
                        if child.cmdline() != parent.cmdline():  # else it is between fork and exec
                            seen.update([*child.cmdline(), *environ.values()])
            return main.poll() is not None

        wait_until(look, 600, 0.1)
        said = main.stdout.read()
    scratch = Path(re.search(r"Keeping the scratch folder (.*)", said)[1])
    try:
        assert main.returncode == 0, said
        assert "hostgate.run.worker" in seen
        (real := Secrets()).add(server.key)
        assert not real.pattern.search("\n".join([said, *seen]))
        files = [folder / name for folder in (scratch, tmp_path) for name in files_in(folder)]
        assert any(file.name == "threadkeep.json" for file in files)
        assert not [file for file in files if file.is_file() and holds(file, real.needles)]
    finally:
        remove_tree(scratch)
    marker, space = re.search(r"Kept the test data on the memory server: marker (\w+), space '(\w+)'", said).groups()
    assert len(server.mem.threads(marker, space)) == len(server.threads) - 2 == 4
    assert "stand-in for the memory" not in (tmp_path / "out/report.json").read_text(encoding="utf-8")


@slow
@pytest.mark.parametrize("space", [{}, {"NMEM_E2E_SPACE": "team"}])
@pytest.mark.parametrize(("fault", "code"), [(None, 0), ("30-wrong-space", 1)])
def test_a_run_leaves_the_server_as_it_found_it(flags, server, space, fault, code):
    ran = run(flags("capture", "lifecycle", fault=fault), env=server.env | space)
    assert ran.code == code, ran
    assert re.match(r"[1-9]\d* deleted", ran.cells[f"capture/{QUICKEST}/cleanup"]["conditions"][0]["observed"])
    assert server.contents == server.before


@pytest.mark.parametrize("number", [signal.SIGINT, pytest.param(signal.SIGTERM, marks=slow)])
def test_an_interrupted_run_cleans_up(flags, server, number):
    with start(flags("capture", "lifecycle"), server.env) as main:
        wait_until(lambda: len(server.threads) > 2 or main.poll() is not None, 600)
        main.send_signal(number)
        said = main.stdout.read()
    assert main.returncode == 130, said
    assert server.contents == server.before


@slow
@pytest.mark.parametrize(
    ("answers", "cell", "says"),
    [
        ({"POST /threads": 503}, "thread", "nothing can be said about the plugin"),
        ({"POST /spaces": 401}, "thread", "Check NMEM_E2E_API_KEY"),
        ({"DELETE": 500}, "cleanup", "Test data may be left: marker hostgate"),
    ],
)
def test_a_server_that_fails_is_an_error_and_no_fault_of_the_plugin(flags, server, answers, cell, says):
    server.answers = answers
    ran = run(flags(f"capture/*/{cell}", wait=2), env=server.env)
    assert ran.code == 3, ran
    assert says in ran.cells[f"capture/{QUICKEST}/{cell}"]["reason"]
    assert "Traceback" not in ran.stdout


@slow
def test_a_plugin_that_writes_to_a_users_thread_fails_and_the_thread_stays(flags, server):
    fixed = {"engine/engine.mjs": lambda text: text.replace("`${host}-${name}`", "'mine'")}
    ran = run(flags("capture/*/thread", "capture/*/cleanup", files=fixed), env=server.env | {"NMEM_E2E_SPACE": "team"})
    assert failed(ran.cells[f"capture/{QUICKEST}/cleanup"]) == {"older-threads"}
    assert server.contents == server.before
