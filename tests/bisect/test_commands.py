"""`bisect` and `bisect-step` as users run them. Static cells need no host."""

import subprocess
import sys

import pytest

from hostgate.builder.source import Source
from hostgate.cli.bisect.previous import pin_previous
from hostgate.core.target import load_target
from hostgate.run.options import Options
from hostgate.run.planning import make_plan
from hostgate.run.project import Project
from repositories import TARGET, contents, manifest, new_plugin
from support import commit, git, hostgate

BREAKABLE = TARGET + 'build = ["test ! -e broken"]\n'
LEAK = {"plugin/.env": "API_KEY=sk-live-4f9aK2mQ7xR1vB8nL3pZ6tY0wC5dH9jE\n"}
STEP = (sys.executable, "-P", "-m", "hostgate", "bisect-step")


@pytest.fixture
def leaky(tmp_path):
    """A repository, and the commit in it that ships a key. One commit does not build; only the last has a target."""
    folder = new_plugin(tmp_path / "dépôt du plugin", target=None)
    commit(folder, {"plugin/notes": "1"})
    commit(folder, {"plugin/broken": ""})
    commit(folder, {"plugin/broken": None})
    culprit = commit(folder, LEAK, "::error::Add settings\x1b[2J")
    commit(folder, {"hostgate.toml": BREAKABLE})
    return folder, culprit


def test_bisect_names_the_commit_and_leaves_the_checkout_as_it_was(leaky):
    folder, culprit = leaky
    (folder / "plugin/notes").write_text("unsaved work")
    before = contents(folder)
    ran = hostgate("bisect", "--good", "v1.0.0", "--bad", "HEAD", "--only", "contracts", cwd=folder)
    assert (ran.code, ran.stdout.splitlines()[-1]) == (0, f"first bad commit: {culprit}"), ran
    assert "plugin/.env" in ran.stdout
    assert "\x1b" not in str(ran) and "::error" not in str(ran)
    assert contents(folder) == before


def test_bisect_gives_a_range_when_the_culprit_does_not_build(tmp_path):
    folder = new_plugin(tmp_path / "plugin", BREAKABLE)
    hidden = commit(folder, {"plugin/broken": "", **LEAK})
    mended = commit(folder, {"plugin/broken": None})
    ran = hostgate("bisect", "--good", "v1.0.0", "--only", "contracts", "--only", "build", cwd=folder)
    assert ran.code == 1 and "first bad commit" not in ran.stdout, ran
    assert hidden[:12] in ran.stdout and mended[:12] in ran.stdout

    ran = hostgate("bisect", "--good", "v1.0.0", "--bad", hidden, "--only", "build", cwd=folder, out=tmp_path / "out")
    assert ran.stdout.splitlines()[-1] == f"first bad commit: {hidden}"
    assert ran.verdicts == {"build/hermes/default": "FAIL"}


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        ([], "--good is missing"),
        (["--good", "v1.0.0", "--only", "contract"], "selects no cell"),
        (["--good", "v1.0.0", "--dirty"], "--releases-of"),
        (["--good", "1", "--releases-of", "codex"], "no [hosts.codex]"),
    ],
)
def test_bisect_refuses_bad_input(leaky, flags, says):
    ran = hostgate("bisect", *flags, cwd=leaky[0])
    assert ran.code == 2 and says in ran.stderr, ran


@pytest.mark.parametrize("start", [[], ["--no-checkout", "--term-old=fine", "--term-new=leaks"]])
def test_steps_work_under_git_at_commits_without_a_target_file(leaky, start):
    folder, culprit = leaky
    git(folder, "bisect", "start", *start, "HEAD", "v1.0.0")
    git(folder, "bisect", "run", *STEP, "--only", "contracts")
    assert git(folder, "rev-parse", "refs/bisect/leaks" if start else "refs/bisect/bad") == culprit
    assert "git bisect skip" in git(folder, "bisect", "log")
    assert not git(folder, "status", "--porcelain", "--ignored")


@pytest.mark.parametrize("flags", [["--only", "contract"], ["--onyl", "contracts"], ["--target", "absent.toml"]])
def test_bad_input_aborts_git_and_marks_nothing(leaky, flags):
    folder, _ = leaky
    git(folder, "bisect", "start", "HEAD", "v1.0.0")
    log = git(folder, "bisect", "log")
    ran = subprocess.run(["git", "bisect", "run", *STEP, *flags], cwd=folder, capture_output=True, check=False)
    assert ran.returncode and b"hostgate: " in ran.stderr
    assert git(folder, "bisect", "log") == log


def test_a_step_skips_a_commit_that_lacks_the_cell(tmp_path):
    target = TARGET.replace('id = "demo"', 'id = "demo"\nsuites = ["retrieval"]', 1)
    target += '[retrieval]\ntool = "search"\ndefault_mode = { "<2" = "auto", ">=2" = "on_demand" }\n'
    folder = new_plugin(tmp_path / "plugin", target)
    commit(folder, {"README.md": ""})
    commit(folder, manifest("2.0.0"))
    git(folder, "bisect", "start", "HEAD", "v1.0.0")
    before = contents(folder)
    ran = hostgate("bisect-step", "--only", "P6-upgrade/hermes/auto", cwd=folder)
    assert ran.code == 125 and "none of the chosen cells" in ran.stdout, ran
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("good", "named", "pinned"),
    [
        ("v1.2.0", None, "v1.2.0"),
        ("v1.2.0~", None, "v1.1.0"),
        ("v1.0.0", None, "v1.0.0"),
        ("v1.0.0", "v1.2.0", "v1.2.0"),
    ],
)
def test_the_whole_range_upgrades_from_one_release_that_the_good_end_holds(tmp_path, good, named, pinned):
    folder = new_plugin(tmp_path / "plugin", TARGET + (f'previous = "{named}"' if named else ""))
    for version in ("1.1.0", "1.2.0", "1.3.0"):
        commit(folder, {"README.md": version})
        commit(folder, manifest(version), tag=f"v{version}")
    with Source(str(folder), tmp_path) as source:
        project = Project(source, load_target(folder / "hostgate.toml"), folder, tmp_path)
        options = Options(only=("lifecycle/*/upgrade",))
        project = pin_previous(project, options, make_plan(project, options), source.resolve(good), print)
        found = {make_plan(project, Options(ref=ref)).hosts[0].previous.commit for ref in (good, "v1.2.0", "HEAD")}
        assert found == {source.resolve(pinned)}
