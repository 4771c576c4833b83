"""The stress that a real host's own processes and caches could make a difference to."""

import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from hostgate.system.sandbox import isolation
from stressing import SIGNALS, interrupt, needs_namespaces, stall_once
from support import commit, edit, hostgate

pytestmark = pytest.mark.host

HOSTS = ("hermes", "deepseek", "workbuddy", "openclaw-1", "openclaw-2", "claude-code", "codex", "opencode")


def quick_if(quick, *values):
    return pytest.param(*values, marks=[] if quick else [pytest.mark.slow])


def one_cell(sample, host):
    return "--repo", sample, "--only", f"P1/{host}/on_demand"


@pytest.mark.parametrize(
    ("host", "number"),
    [quick_if((host, number) == ("hermes", signal.SIGKILL), host, number) for host in HOSTS for number in SIGNALS],
    ids=lambda value: getattr(value, "name", value),
)
def test_a_signal_in_a_tool_call_then_a_rerun(sample, tmp_path, host, number):
    stall = f"process.getBuiltinModule('child_process').execSync('{stall_once(tmp_path)}')"
    edit(sample / "engine/search.mjs", "const wanted", f"{stall}\n  const wanted")
    commit(sample, {})
    (tmp_path / "tmp").mkdir()
    flags = (*one_cell(sample, host), "--unreleased")
    interrupt(tmp_path, number, flags, {"TMPDIR": str(tmp_path / "tmp")})
    assert (ran := hostgate("release-check", *flags, out=tmp_path / "out")).code == 0, ran


@pytest.mark.slow
def test_two_runs_install_a_host_and_fill_its_compile_cache_at_once(sample, tmp_path):
    env = {"HOSTGATE_CACHE": str(tmp_path / "cache")}

    def check(name):
        return hostgate("release-check", *one_cell(sample, "deepseek"), out=tmp_path / name, env=env)

    with ThreadPoolExecutor() as pool:
        runs = [*pool.map(check, "ab"), check("c"), hostgate("doctor", env=env)]
    assert [ran.code for ran in runs] == [0] * 4, "\n".join(map(str, runs))


@needs_namespaces
@pytest.mark.slow
@pytest.mark.parametrize("host", HOSTS)
def test_a_user_who_is_not_root_on_a_system_without_namespaces(sample, tmp_path, host):
    assert hostgate("release-check", *one_cell(sample, host), out=tmp_path / "out").code == 0  # it downloads the host
    (programs := tmp_path / "bin").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    # The test's own namespace keeps the host off the network all the same.
    prefix = [*isolation().prefix, "unshare", "--map-user=1000", "--map-group=1000", "env", f"PATH={programs}"]
    ran = hostgate("release-check", *one_cell(sample, host), out=tmp_path / "out", prefix=prefix)
    assert (ran.code, [cell["ran_on"]["isolation"] for cell in ran.cells.values()]) == (0, ["refusing proxy"]), ran
