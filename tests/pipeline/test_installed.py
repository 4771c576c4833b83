"""hostgate as users get it, and through each of its doors."""

import os
import subprocess
import sys

import pytest
from uv import find_uv_bin

from support import ROOT, commit, git

SHADOW = "raise SystemExit('a folder of the user was imported')"


def run(*argv, cwd):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return subprocess.run(argv, cwd=cwd, env=env, capture_output=True, text=True, check=False)


@pytest.mark.host
@pytest.mark.parametrize("route", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_an_installed_copy_gates_a_repository_with_folders_named_like_ours(tmp_path, route):
    uv, plugin, venv = find_uv_bin(), tmp_path / "plugin é", tmp_path / "venv"
    package = f"git+{ROOT.as_uri()}@{git(ROOT, 'rev-parse', 'HEAD')}" if route == "git" else None
    if not package:
        assert run(uv, "build", "--out-dir", tmp_path, cwd=ROOT).returncode == 0  # by way of the sdist
        (package,) = tmp_path.glob("*.whl")
    run(uv, "venv", "--python", sys.executable, venv, cwd=tmp_path)
    assert run(uv, "pip", "install", "--python", venv, package, cwd=tmp_path).returncode == 0
    hostgate = venv / "bin/hostgate"
    assert run(hostgate, "sample", plugin, cwd=tmp_path).returncode == 0
    shadows = {f"{name}/__init__.py": SHADOW for name in ("pipeline", "hosts", "corpus", "hostgate")}
    commit(plugin, {**shadows, "conftest.py": SHADOW})
    for arguments in (["contracts", "."], ["release-check", "--only", "P1/deepseek/*"], ["init", "--workflow"]):
        done = run(hostgate, *arguments, cwd=plugin)
        assert done.returncode == 0, done.stdout + done.stderr
    (plugin / "hostgate.toml").unlink()
    assert run(hostgate, "init", cwd=plugin).returncode == 0
    done = run(hostgate, "release-check", "--only", "lifecycle/deepseek/load", cwd=plugin)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["plan"], 0, "built-in sample"),
        (["upgrade-test", "--frm", "v1"], 2, "Did you mean '--from'"),
        (["upgrade-test", "--from", "v9"], 2, "Unknown revision"),
        (["doctor", "hermez"], 2, "Did you mean 'hermes'"),
    ],
)
def test_invoke_keeps_the_exit_codes(tmp_path, arguments, code, said):
    out = ["--out", tmp_path / "out"] * (arguments[0] == "upgrade-test")
    done = run(sys.executable, "-m", "invoke", *arguments, *out, cwd=ROOT)
    assert (done.returncode, said in done.stderr) == (code, True), done.stderr
