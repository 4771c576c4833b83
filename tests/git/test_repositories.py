"""Repositories as people really have them."""

import subprocess
import zipfile

import pytest

from hostgate.api.registry import FORMATS
from hostgate.builder import releases
from hostgate.builder.source import Source
from hostgate.core.errors import InputError, MachineError
from hostgate.core.record import Verdict
from hostgate.core.target import load_target
from hostgate.run.execute import execute
from hostgate.run.options import Options
from hostgate.run.planning import make_plan
from hostgate.run.progress import Progress
from hostgate.run.project import Project
from hostgate.run.store import Store
from repositories import TARGET, contents, manifest, new_plugin, new_repository
from support import commit, git, hostgate

LOWER = TARGET + 'previous = "lower-version"\n'


@pytest.fixture
def plugin(tmp_path):
    """Released as 1.0.0, and one commit further at 1.1.0."""
    folder = new_plugin(tmp_path / "mon dépôt")
    commit(folder, manifest("1.1.0"))
    return folder


@pytest.fixture
def run(tmp_path_factory):
    def plan_and_build(location, *, build=False, **given):
        scratch = tmp_path_factory.mktemp("scratch")
        options = Options(only=("build",), out=scratch / "out", **given)
        with Source(str(location), scratch) as source:
            project = Project(source, load_target(source.folder / "hostgate.toml"), source.folder, scratch)
            plan = make_plan(project, options)
            if not build:
                return plan
            execute(project, plan, plan.chosen(), options, Progress())
        (record,) = Store(options.out).all()
        assert record.verdict is Verdict.PASS, record.reason
        with zipfile.ZipFile(next(options.out.glob("artifacts/*/current/*.zip"))) as archive:
            return {name: archive.read(name).decode() for name in archive.namelist()}

    return plan_and_build


@pytest.fixture
def previous(run):
    return lambda location, **given: run(location, **given).hosts[0].previous


@pytest.fixture
def shipped(run):
    return lambda location, **given: run(location, build=True, **given)


def test_a_shallow_clone_exits_2_with_the_fix(plugin, tmp_path):
    git(tmp_path, "clone", "--quiet", "--depth=1", plugin.as_uri(), "shallow")
    for location in (tmp_path / "shallow", (tmp_path / "shallow").as_uri()):
        ran = hostgate("plan", "--repo", location)
        assert ran.code == 2 and f"{location} is a shallow clone" in ran.stderr and "--unshallow" in ran.stderr, ran


def test_spaces_and_accents_work_from_the_command_line(tmp_path):
    folder = new_plugin(tmp_path / "mon dépôt", TARGET.replace('"plugin"', '"été 2026"') + 'build = ["touch ça"]\n')
    commit(folder, manifest("1.1.0", "été 2026"))
    ran = hostgate("release-check", "--only", "build", cwd=folder, out=tmp_path / "résultats finaux")
    assert ran.verdicts == {"build/hermes/default": "PASS"}, ran
    assert "ça" in zipfile.ZipFile(next(ran.out.glob("artifacts/*/current/*.zip"))).namelist()


def test_a_detached_head_is_tested_even_if_no_branch_holds_it(plugin, previous, shipped):
    git(plugin, "checkout", "--quiet", "--detach")
    commit(plugin, {"plugin/new": "detached"})
    assert previous(plugin).name == "v1.0.0"
    assert shipped(plugin)["new"] == "detached"


def test_a_url_gives_its_tags_and_other_branches(plugin, previous, shipped):
    git(plugin, "checkout", "--quiet", "-b", "feature")
    commit(plugin, {"plugin/new": "feature"})
    git(plugin, "checkout", "--quiet", "main")
    assert previous(plugin.as_uri()).name == "v1.0.0"
    assert "new" not in shipped(plugin.as_uri())
    assert shipped(plugin.as_uri(), ref="feature")["new"] == "feature"


def test_a_partial_clone_gives_every_file_of_an_old_commit(plugin, tmp_path, shipped):
    old = commit(plugin, {"plugin/code": "old"})
    commit(plugin, {"plugin/code": "new"})
    git(plugin, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--quiet", "--filter=blob:none", plugin.as_uri(), "partial")
    assert shipped(tmp_path / "partial", ref=old)["code"] == "old"


def test_a_file_that_git_has_lost_is_never_left_out(plugin, tmp_path):
    head, blob = commit(plugin, {"plugin/code": "lost"}), git(plugin, "rev-parse", "HEAD:plugin/code")
    (plugin / ".git/objects" / blob[:2] / blob[2:]).unlink()
    with Source(str(plugin), tmp_path) as source, pytest.raises(MachineError, match="plugin/code"):
        source.checkout(head, tmp_path / "checkout")


def test_a_linked_worktree_is_tested_at_its_own_head(plugin, tmp_path, previous, shipped):
    linked = tmp_path / "linked"
    git(plugin, "worktree", "add", "--quiet", "--detach", linked)
    commit(linked, {"plugin/new": "committed"})
    (linked / "plugin/new").write_text("edited")
    before = contents(plugin)
    assert previous(linked).name == "v1.0.0"
    assert (shipped(linked)["new"], shipped(linked, dirty=True)["new"]) == ("committed", "edited")
    assert contents(plugin) == before


def test_with_no_release_tag_the_upgrade_is_blocked(tmp_path, run):
    folder = new_plugin(tmp_path / "plugin", tag=None)
    commit(folder, manifest("1.1.0"))
    (upgrade,) = (cell for cell in run(folder).cells if cell.stage == "upgrade")
    assert upgrade.decided.verdict is Verdict.BLOCKED and "No previous release" in upgrade.decided.observed


def test_pre_releases_and_other_tags_are_no_release(plugin, previous):
    tags = ["v1.1.0-rc.1", "v1.1.0rc1", "v1.1.0-beta-1.2", "1.1.0.dev3", "nightly-2026.01.02", "latest", "v1", "pr-12"]
    for tag in tags:
        git(plugin, "tag", tag)
    commit(plugin, {}, tag="v1.1.0")  # a commit's own tag does not count
    git(plugin, "config", "column.ui", "always")
    assert previous(plugin).name == "v1.0.0"


@pytest.mark.parametrize("tag", ["1.1.0", "demo@1.1.0", "dev-tools/v1.1.0", "release-1.1", "v1.1.0+build.5"])
def test_release_tags_come_in_many_spellings(plugin, previous, tag):
    git(plugin, "tag", "--annotate", "--message=Release", "first-name")
    git(plugin, "tag", tag, "first-name")
    git(plugin, "tag", "--delete", "first-name")
    commit(plugin, manifest("1.2.0"))
    assert (previous(plugin).name, previous(plugin).version) == (tag, "1.1.0")


def test_a_merged_fix_to_an_old_release_is_not_the_previous_one(plugin, previous):
    git(plugin, "tag", "v1.1.0")
    git(plugin, "checkout", "--quiet", "-b", "old", "v1.0.0")
    for number in range(3):
        commit(plugin, {"fix": str(number)}, tag=f"v1.0.{number + 1}")
    git(plugin, "checkout", "--quiet", "main")
    assert previous(plugin, ref=commit(plugin, {})).name == "v1.1.0"
    git(plugin, "merge", "--quiet", "--no-edit", "old")
    assert previous(plugin).name == "v1.1.0"


def test_lower_version_is_the_last_commit_before_the_bump(tmp_path, previous):
    folder = new_plugin(tmp_path / "plugin", LOWER, tag=None)
    assert previous(folder) is None
    git(folder, "checkout", "--quiet", "-b", "release")
    commit(folder, manifest("1.1.0"))
    git(folder, "checkout", "--quiet", "main")
    last = commit(folder, {"engine/code": "outside the package, and built into it"})
    git(folder, "merge", "--quiet", "--no-edit", "release")
    commit(folder, {"plugin/plugin.yaml": "{broken"})
    commit(folder, manifest("1.1.0"))
    assert (previous(folder).commit, previous(folder).version) == (last, "1.0.0")


def test_lower_version_follows_a_manifest_that_moved(tmp_path):
    folder, old, new = new_repository(tmp_path / "plugin"), "p/.claude-plugin/", "p/.codebuddy-plugin/"
    last = commit(folder, {f"{old}plugin.json": '{"name": "demo", "version": "1.0.0"}'})
    commit(folder, {f"{old}plugin.json": (bumped := '{"name": "demo", "version": "1.1.0"}')})
    head = commit(folder, {f"{old}plugin.json": None, f"{new}plugin.json": bumped})
    with Source(str(folder), tmp_path) as source:
        current = releases.revision(source, FORMATS["workbuddy"], "p", head, "")
        assert releases.last_lower(source, FORMATS["workbuddy"], "p", current).commit == last


def test_lower_version_reads_few_commits_of_a_long_history(plugin, previous, monkeypatch):
    last, start = git(plugin, "rev-parse", "HEAD~"), commit(plugin, {"hostgate.toml": LOWER})
    head = "commit refs/heads/main\ncommitter h <h@invalid> 0 +0000\ndata 0\n"
    edits = (f"{head}M 644 inline plugin/code\ndata 4\n{number:04}\n" for number in range(3000))
    stream = f"reset refs/heads/main\nfrom {start}\n" + "".join(edits)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=plugin, input=stream.encode(), check=True)
    read, reader = set(), Source.reader
    monkeypatch.setattr(Source, "reader", lambda self, at, folder: read.add(at) or reader(self, at, folder))
    assert previous(plugin).commit == last
    assert len(read) == 2


def test_dirty_takes_what_git_add_would_and_writes_nothing(plugin, shipped):
    commit(plugin, {".gitignore": "*.local\n", "plugin/edited": "old", "plugin/removed": ""})
    for name in ("edited", "untracked é", "ignored.local", "forced.local"):
        (plugin / "plugin" / name).write_text("new")
    (plugin / "plugin/removed").unlink()
    git(plugin, "add", "--force", "plugin/forced.local")
    git(plugin, "config", "core.splitIndex", "true")
    git(plugin, "update-index", "--split-index")
    (hook := plugin / ".git/hooks/post-index-change").parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\ntouch hook-ran\n")
    hook.chmod(0o755)
    before = contents(plugin)
    clean, dirty = shipped(plugin), shipped(plugin, dirty=True)
    assert dict(dirty.items() - clean.items()) == dict.fromkeys(["edited", "untracked é", "forced.local"], "new")
    assert clean.keys() - dirty.keys() == {"removed"}
    assert contents(plugin) == before


def add_submodule(folder, url, path):
    git(folder, "-c", "protocol.file.allow=always", "submodule", "--quiet", "add", url, path)
    git(folder, "-c", "protocol.file.allow=always", "submodule", "--quiet", "update", "--init", "--recursive")
    return commit(folder, {})


@pytest.fixture
def nested(plugin, tmp_path):
    """The plugin, with a submodule that has one of its own."""
    commit(new_repository(tmp_path / "inner"), {"deep": "1"})
    commit(new_repository(tmp_path / "library"), {"code": "1"})
    add_submodule(tmp_path / "library", "../inner", "inner")
    add_submodule(plugin, "../library", "plugin/a library")
    return plugin


def test_submodules_come_from_the_users_copies_at_the_recorded_commit(nested, tmp_path, shipped):
    commit(nested / "plugin/a library", {"code": "not pushed"})
    commit(nested, {})
    commit(nested / "plugin/a library", {"code": "not recorded"})
    for name in ("library", "inner"):
        (tmp_path / name).rename(tmp_path / f"{name}-offline")
    before = contents(nested)
    files = shipped(nested)
    assert (files["a library/code"], files["a library/inner/deep"]) == ("not pushed", "1")
    assert shipped(nested, ref="HEAD~")["a library/code"] == "1"
    assert contents(nested) == before


def test_submodules_that_are_not_checked_out_are_downloaded(nested, shipped):
    assert shipped(nested.as_uri())["a library/inner/deep"] == "1"


def test_dirty_takes_work_inside_submodules(nested, shipped):
    (nested / "plugin/a library/inner/deep").write_text("edited")
    before = contents(nested)
    assert shipped(nested, dirty=True)["a library/inner/deep"] == "edited"
    assert contents(nested) == before


def test_a_submodule_that_cannot_be_had_is_never_left_out(nested, tmp_path):
    commit(nested / "plugin/a library", {"code": "not pushed"})
    head = commit(nested, {})
    with Source(nested.as_uri(), tmp_path) as source, pytest.raises(InputError, match="submodule plugin/a library"):
        source.checkout(head, tmp_path / "checkout")


def test_a_plugin_in_a_submodule_plans_and_builds(tmp_path, run, shipped):
    new_plugin(tmp_path / "upstream", target=None)
    outer = new_repository(tmp_path / "outer")
    commit(outer, {"hostgate.toml": LOWER.replace('"plugin"', '"vendor/plugin"')})
    add_submodule(outer, "../upstream", "vendor")
    last = commit(outer, {"README.md": ""})
    commit(outer / "vendor", manifest("1.1.0"))
    commit(outer, {})
    (host,) = run(outer).hosts
    assert (host.current.version, host.previous.version, host.previous.commit) == ("1.1.0", "1.0.0", last)
    assert "1.1.0" in shipped(outer)["plugin.yaml"]
