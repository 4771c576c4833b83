"""The real npm installs a plugin's dependencies and siblings from what was fetched, and from nowhere else."""

import pytest

from hostgate.core.artifact import Artifact
from hostgate.core.errors import BlockedError
from hostgate.system.files import files_in, read_json, write_json
from hostgate.system.packing import npm_pack
from hostgate.system.toolbox import Toolbox
from hostgate_hosts.node_hosts import npm_plugins
from support import commit, git

pytestmark = pytest.mark.host


def plugin(folder, siblings=(), **manifest):
    tree = folder / "plugin"
    write_json(tree / "package.json", {"name": "plugin", "version": "1.0.0", **manifest})
    (folder / "fetched").mkdir()
    places = {"file": tree, "unpacked": tree, "tree": tree, "dependencies": folder / "fetched"}
    return Artifact(id="plugin", version="1.0.0", sha256="", siblings=siblings, **places)


def test_a_registry_dependency_and_a_sibling_install_from_loopback(tmp_path):
    tools = Toolbox(tmp_path)
    engine = {"name": "@hostgate-sample/engine", "version": "1.2.0", "dependencies": {"ms": "2.1.3"}}
    write_json(tmp_path / "engine/package.json", engine)
    artifact = plugin(
        tmp_path,
        siblings=(npm_pack(tools, tmp_path / "engine", tmp_path / "packed"),),
        dependencies={"@hostgate-sample/engine": "^1.0.0", "older": "npm:ms@2.0.0"},
        devDependencies={"picocolors": "1.1.1"},
    )
    npm_plugins.fetch(tools, artifact, dev=True)
    assert not any("picocolors" in name for name in files_in(artifact.dependencies))

    with npm_plugins.registry(artifact) as env:
        cold = {**env, "npm_config_cache": str(tmp_path / "cold")}
        install = ["npm", "install", "--omit=dev", f"--registry={env['npm_config_registry']}"]
        tools.run(install, cwd=artifact.tree, env=cold).check()
    modules = artifact.tree / "node_modules"
    installed = {
        name: read_json(modules / name / "package.json")["version"] for name in (engine["name"], "ms", "older")
    }
    assert installed == {engine["name"]: "1.2.0", "ms": "2.1.3", "older": "2.0.0"}


def test_nothing_is_fetched_for_a_plugin_with_development_dependencies_alone(tmp_path):
    artifact = plugin(tmp_path, devDependencies={"picocolors": "1.1.1"})
    npm_plugins.fetch(Toolbox(tmp_path), artifact, dev=True)
    assert files_in(artifact.dependencies) == []


def test_a_git_dependency_is_blocked_and_not_blamed_on_the_plugin(tmp_path):
    git(tmp_path, "init", "library")
    commit(tmp_path / "library", {"package.json": '{"name": "library", "version": "1.0.0"}'})
    artifact = plugin(tmp_path, dependencies={"library": f"git+{(tmp_path / 'library').as_uri()}"})
    with pytest.raises(BlockedError, match="library comes from git"):
        npm_plugins.fetch(Toolbox(tmp_path), artifact)


def test_two_releases_share_a_download_only_if_they_need_the_same(tmp_path):
    tools, fetched = Toolbox(tmp_path), []
    for number, version in enumerate(("2.0.0", "2.1.3", "2.0.0")):
        artifact = plugin(tmp_path / str(number), dependencies={"ms": version})
        npm_plugins.fetch(tools, artifact)
        fetched.append([name for name in files_in(artifact.dependencies) if name.endswith(".tgz")])
    assert fetched == [["ms-2.0.0.tgz"], ["ms-2.1.3.tgz"], ["ms-2.0.0.tgz"]]
    assert len(list(tools.home.glob("*/node_modules"))) == 2
