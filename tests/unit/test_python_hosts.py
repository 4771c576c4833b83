"""The launcher and the overlay, on a small script that stands for a host."""

import json
import sys
from pathlib import Path

import psutil
import pytest

from hostgate.core.artifact import Artifact
from hostgate.core.errors import BlockedError, MachineError, PluginError
from hostgate.core.host import Installation
from hostgate.system import janitor
from hostgate.system.process import wait_until
from hostgate.system.profile import Profile
from hostgate.system.sandbox import base_environment
from hostgate.system.toolbox import Toolbox
from hostgate_hosts.python_hosts import forking, launch, overlay
from hostgate_hosts.python_hosts.interpreter import Interpreter

HOST = Interpreter(
    python=sys.executable, prefix=sys.prefix, version="3", packages={"host": "1.0"}, unpublished=(), origins={}
)
linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


@pytest.fixture
def profile(tmp_path_factory):
    folder = tmp_path_factory.mktemp("p")
    (script := folder / "host").write_text(f"#!{sys.executable}\nimport os, sys\nexec(sys.argv[1])\n")
    script.chmod(0o755)
    installation = Installation(executable=script, prefix=sys.prefix, version="1.0", details=HOST.details)
    profile = Profile(folder / "root", installation, "", "", 60, folder / "speed")
    profile.env = base_environment(profile.home)
    profile.workspace.mkdir()
    launch.prepare(profile)
    overlay.dependency_folder(profile).mkdir(parents=True)
    yield profile
    while forking._servers:
        forking._servers.popitem()[1].close()


def run(profile, code, preload=("fractions",)):
    return launch.run(profile, [code], launch.environment(profile), preload)


def forked(profile, preload=("fractions",)):
    return json.loads(run(profile, "print(int('fractions' in sys.modules))", preload).check().stdout)


@linux
def test_a_forked_command_has_its_own_state_streams_and_exit_code(profile):
    assert forked(profile)
    first = run(profile, "import fractions; fractions.mark = 1; print(os.getcwd()); sys.exit('oops')")
    assert (first.code, first.stdout, first.stderr) == (1, f"{profile.workspace}\n", "oops\n")
    assert run(profile, "import fractions; print(hasattr(fractions, 'mark'))").stdout == "False\n"
    profile.env["MODE"] = "auto"
    assert run(profile, "print(os.environ['MODE'])").stdout == "auto\n"


@linux
def test_a_light_command_runs_cold_while_the_server_starts(profile):
    code = "print(int('fractions' in sys.modules))"
    assert launch.run(profile, [code], launch.environment(profile), ["fractions"], light=True).output == "0"
    assert len(forking._servers) == 1
    assert forked(profile) and len(forking._servers) == 1


def test_a_fresh_run_does_not_fork(profile):
    profile.speed = None
    assert not forked(profile)


@linux
def test_a_command_runs_cold_where_a_fork_would_differ(profile):
    assert not forked(profile, ("fractions", "no_such_library"))
    preload = ("fractions", "copy" if sys.version_info < (3, 12) else "ntpath")  # each tries for a missing module
    assert forked(profile, preload)
    for name in ("org.py", "nt.py"):
        (overlay.dependency_folder(profile) / name).write_text("raise ImportError")
    assert not forked(profile, preload)


@linux
def test_the_deadline_ends_a_forked_command_and_the_server_is_no_survivor(profile):
    assert forked(profile)
    profile.timeout = 1
    result = run(profile, "import time; print(os.getpid(), flush=True); time.sleep(600)")
    assert result.cut_short
    assert wait_until(lambda: not psutil.pid_exists(int(result.stdout)), 30)
    assert not [line for line in janitor.command_lines(janitor.descendants()) if "--hostgate-fork-server" in line]


@pytest.mark.parametrize("quick", [True, False])
def test_the_overlay_is_loaded_anew_and_never_shadows_the_host(profile, quick):
    profile.speed = profile.speed if quick else None
    (overlay.dependency_folder(profile) / "iniconfig.py").write_text("raise SystemExit('shadowed')")
    for version in "12":
        (overlay.dependency_folder(profile) / "mine.py").write_text(f"print({version})")
        assert run(profile, "import iniconfig, mine").output == version
    kept = {path.name.partition(".")[0] for path in profile.root.parent.rglob("*.pyc")}
    assert "mine" not in kept
    assert bool(kept) is quick


@pytest.mark.parametrize(
    ("declared", "siblings", "error", "says"),
    [
        (["--index-url=http://127.0.0.1:9"], [], PluginError, "is a pip requirement"),
        (["Host>=2"], [], BlockedError, "this host is 1.0"),
        ([], ["host-2.0-py3-none-any.whl"], MachineError, "would run in place of"),
    ],
)
def test_dependencies_that_cannot_be_honoured_are_refused(tmp_path, declared, siblings, error, says):
    places = dict.fromkeys(("file", "unpacked", "tree", "dependencies"), tmp_path)
    artifact = Artifact(id="x", version="1", sha256="", siblings=tuple(map(Path, siblings)), **places)
    with pytest.raises(error, match=says):
        overlay.fetch(Toolbox(tmp_path), HOST, "host", artifact, declared)
