"""Plugins other than the sample on the real Hermes, and on the real Raven if `raven` is on PATH."""

import shutil

import pytest

from support import commit, git, hostgate

pytestmark = pytest.mark.host
needs_raven = pytest.mark.skipif(not shutil.which("raven"), reason="Raven is on no registry, and none is on PATH")

BUILD = '[build-system]\nrequires = ["uv_build>=0.9,<1"]\nbuild-backend = "uv_build"\n'
# Neither host has iniconfig, and both have httpx.
ENGINE = {
    "engine/pyproject.toml": f'[project]\nname = "probe-engine"\nversion = "1"\ndependencies = ["iniconfig"]\n{BUILD}',
    "engine/src/probe_engine/__init__.py": "import httpx, iniconfig\nassert 'overlay' not in httpx.__file__",
}
GENERAL = """import probe_engine
def register(ctx):
    schema = {"name": "find", "description": "Finds.", "parameters": {"type": "object", "properties": {}}}
    ctx.register_tool(name="find", toolset="probe", schema=schema, handler=lambda args, **_: "found")
    ctx.register_hook("post_llm_call", lambda **_: None)
"""
HERMES = {
    "plugin/plugin.yaml": "name: probe\nversion: 1.0.0\npip_dependencies: [httpx, probe-engine]\n",
    "plugin/__init__.py": GENERAL,
}
MANIFEST = """[plugin]
id = "probe"
version = "1.0.0"
enabled_by_default = true
contributes.tools = [{ name = "find", factory = "probe.tools:make" }]
"""
TOOLS = """import probe_engine
from raven.agent.tools.base import Tool
class Find(Tool):
    name, description, parameters = "find", "Finds.", {"type": "object", "properties": {}}
    async def execute(self): return "found"
def make(ctx): return Find()
"""
FOLDER = {"plugin/raven-plugin.toml": MANIFEST, "plugin/probe/tools.py": TOOLS}
WHEEL = {
    "plugin/pyproject.toml": '[project]\nname = "probe"\nversion = "1.0.0"\ndependencies = ["raven", "probe-engine"]\n'
    f'entry-points."raven.plugins".probe = "probe"\n{BUILD}',
    "plugin/src/probe/__init__.py": "",
    "plugin/src/probe/raven-plugin.toml": MANIFEST,
    "plugin/src/probe/tools.py": TOOLS,
}


def check(tmp_path, host, files, *cells):
    target = (
        '[plugin]\nid = "probe"\n[lifecycle]\ntools = ["find"]\n'
        f'[hosts.{host}]\npackage = "plugin"\nsiblings = ["engine"]\n'
    )
    (repository := tmp_path / "repository").mkdir()
    git(repository, "init", "--quiet")
    commit(repository, {**ENGINE, **files, "hostgate.toml": target}, tag="v1.0.0")
    commit(repository, {})  # so the upgrade installs the same artifact again
    only = [flag for cell in cells for flag in ("--only", f"lifecycle/{host}/{cell}")]
    ran = hostgate("release-check", "--repo", repository, *only, out=tmp_path / "out")
    return [ran.cells[f"lifecycle/{host}/{cell}"] for cell in cells]


@pytest.mark.parametrize(
    ("host", "files"),
    [
        pytest.param("hermes", HERMES, id="hermes-general"),
        pytest.param("raven", FOLDER, id="raven-folder", marks=needs_raven),
        pytest.param("raven", WHEEL, id="raven-wheel", marks=needs_raven),
    ],
)
def test_a_plugin_with_a_sibling_and_a_registry_dependency_installs_twice_and_leaves(tmp_path, host, files):
    cells = check(tmp_path, host, files, "load", "tools", "upgrade", "uninstall")
    assert [cell["verdict"] for cell in cells] == ["PASS"] * 4, [cell["reason"] for cell in cells]


@pytest.mark.parametrize(
    ("host", "files", "broken"),
    [
        ("hermes", HERMES, {"plugin/__init__.py": "import absent"}),
        pytest.param(
            "hermes", HERMES, {"plugin/__init__.py": "import absent  # MemoryProvider"}, marks=pytest.mark.slow
        ),
        pytest.param("raven", WHEEL, {"plugin/src/probe/tools.py": f"import absent\n{TOOLS}"}, marks=needs_raven),
        pytest.param("raven", FOLDER, {"plugin/probe/tools.py": "def make(ctx): 1 / 0"}, marks=needs_raven),
    ],
    ids=["hermes-general", "hermes-provider", "raven-import", "raven-factory"],
)
def test_a_plugin_that_throws_at_start_has_not_loaded(tmp_path, host, files, broken):
    (cell,) = check(tmp_path, host, files | broken, "load")
    assert (cell["verdict"], cell["reason"].partition(":")[0]) == ("FAIL", "loaded"), cell["reason"]
