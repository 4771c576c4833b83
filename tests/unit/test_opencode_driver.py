import pytest

from hostgate.core.host import Placement
from hostgate.core.turn import Call, Request, Tool
from hostgate.system.files import read_json, write_json
from hostgate_hosts.opencode.config import Config
from hostgate_hosts.opencode.dialect import OpenCodeDialect
from hostgate_hosts.opencode.observing import loading


def test_only_mcp_tools_lose_their_prefix():
    dialect = OpenCodeDialect()
    dialect.servers, dialect.native = ["mem", "mem.two"], ["read", "mem_status"]
    tools = tuple(map(Tool, ["read", "mem_status", "mem_find", "mem_two_list", "mem_read"]))
    names = [tool.name for tool in dialect.tools(Request((), tools, {}))]
    assert names == ["read", "mem_status", "find", "list", "mem_read"]
    assert dialect.read_call(Call("mem_find")).tool == "find"


def test_the_hosts_skill_list_is_scrubbed_and_a_plugins_is_not():
    own = "Use the skill tool to load a skill when it fits.\n<available_skills>\nhost\n</available_skills>"
    plugins = "<available_skills>\nplugin\n</available_skills>"
    assert OpenCodeDialect().scrub(own + plugins) == f"Use the skill tool to load a skill when it fits.\n{plugins}"
    assert OpenCodeDialect().scrub(plugins) == plugins


@pytest.mark.parametrize(
    ("spec", "root"),
    [
        ("probe", "packages/probe@latest/node_modules/probe"),
        ("probe@1.0.0", "packages/probe@1.0.0/node_modules/probe"),
        ("./my plugin", "my plugin"),
        ("URL", "my plugin"),
    ],
)
def test_the_plugins_entry_is_found_configured_and_removed(tmp_path, spec, root):
    spec = spec.replace("URL", (tmp_path / "my plugin/dist/index.js").as_uri())
    write_json(tmp_path / "my plugin/package.json", {"name": "probe"})
    config = Config(tmp_path / "opencode.json", tmp_path / "packages")
    write_json(config.file, {"plugin": ["probe-other", [spec, {"old": 1}]]})
    assert config.root("probe") == tmp_path / root
    config.configure("probe", {"mode": "auto"}, {"plugin": ["third"], "share": "disabled"})
    assert config.options("probe") == {"mode": "auto"}
    config.remove("probe")
    assert read_json(config.file) == {"plugin": ["probe-other", "third"], "share": "disabled"}


@pytest.mark.parametrize(
    ("modules", "logged", "loaded"),
    [
        ({"probe/index.js": True}, "", True),
        ({"probe/index.js": True}, "Failed to load plugin other: no luck", True),
        ({"probe/index.js": True}, 'message="failed to load plugin" path=probe@1.0.0', False),
        ({"other/index.js": True}, "", False),
        ({"probe/index.js": False, "probe/helper.js": True}, "", False),
    ],
)
def test_loaded_needs_an_imported_entry_and_no_failure(tmp_path, modules, logged, loaded):
    write_json(tmp_path / "probe/package.json", {"main": "index.js"})
    (tmp_path / "log").write_text(logged, encoding="utf-8")
    modules = {str(tmp_path / name): exports for name, exports in modules.items()}
    assert loading(Placement("probe", tmp_path / "probe", tmp_path), modules, tmp_path / "log")[0] is loaded
