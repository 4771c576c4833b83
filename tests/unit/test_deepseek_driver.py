import pytest

from hostgate.core.errors import InputError
from hostgate.core.turn import Call, Request, Tool
from hostgate.system.files import read_json, write_json
from hostgate_hosts.deepseek import observing
from hostgate_hosts.deepseek.dialect import DeepSeekDialect
from hostgate_hosts.deepseek.layers import Layers

BUNDLE = """
- insert:
    - {id: bridge, name: '@deepseek-ai/dsh-mcp-client', config: {url: !!js process.env.URL}}
    - {id: ROW, name: '@scope/probe/server', inject: [tools], config: {depth: 3}}
"""


def install(folder, row="memory"):
    layers = Layers(folder)
    write_json(folder / "package.json", {"dependencies": {"@scope/probe": "1"}})
    write_json(layers.package("@scope/probe") / "package.json", {"dsh": {"bundle": {"patch": "./patch.yml"}}})
    (layers.package("@scope/probe") / "patch.yml").write_text(BUNDLE.replace("ROW", row), encoding="utf-8-sig")
    return layers


def test_mcp_tools_have_their_own_names():
    (tool,) = DeepSeekDialect().tools(Request((), (Tool("mcp__my_mem__find__all"),), {}))
    assert (tool.name, tool.wire_name) == ("find__all", "mcp__my_mem__find__all")
    assert DeepSeekDialect().read_call(Call(tool.wire_name)).tool == "find__all"


@pytest.mark.parametrize(("result", "failed"), [("Error: no luck", True), ("No Error: fine", False), (None, False)])
def test_a_thrown_error_is_a_failed_call(result, failed):
    assert DeepSeekDialect().read_call(Call("find", result=result)).failed is failed


def test_the_skill_catalogue_is_scrubbed_and_a_plugins_reminder_is_not():
    catalogue = "<system-reminder>\nA skill is a reusable set of things.\n- `a`: b\n</system-reminder>"
    reminder = "<system-reminder>\nUse Vireo.\n</system-reminder>"
    assert DeepSeekDialect().scrub(catalogue + reminder) == reminder
    assert DeepSeekDialect().scrub(reminder) == reminder


def test_settings_go_to_the_row_that_runs_the_package_and_are_lost_if_it_is_renamed(tmp_path):
    layers = install(tmp_path)
    layers.configure("@scope/probe", {"old": 1}, {})
    layers.configure("@scope/probe", {"mode": "auto"}, {"tool-skill": {"disabled": True}})
    assert read_json(tmp_path / "cordis.patch.yml") == [
        {"id": "memory", "config": {"mode": "auto"}},
        {"id": "tool-skill", "disabled": True},
    ]
    assert layers.settings("@scope/probe") == {"mode": "auto"}
    assert install(tmp_path, row="renamed").settings("@scope/probe") == {}


def test_no_settings_leave_the_bundles_defaults_and_the_users_own_rows_alone(tmp_path):
    own = "- {id: other, config: {a: !!js process.cwd(), b: on, c: 2026-01-01, d: no, e: null, f: true}}"
    (tmp_path / "cordis.patch.yml").write_text(own, encoding="utf-8")
    install(tmp_path).configure("@scope/probe", {}, {})
    config = {"a": {"__jsExpr": "process.cwd()"}, "b": "on", "c": "2026-01-01", "d": "no", "e": None, "f": True}
    assert read_json(tmp_path / "cordis.patch.yml") == [{"id": "other", "config": config}, {"id": "memory"}]


def test_host_config_that_is_no_table_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"host_config\.tool-skill"):
        install(tmp_path).configure("@scope/probe", None, {"tool-skill": False})


def test_a_plugins_rows_wait_for_the_observer_and_for_what_they_needed(tmp_path):
    overlay = observing.overlay(tmp_path, tmp_path, install(tmp_path).patches())
    assert {"id": "memory", "inject": ["tools", "hostgateObserver"]} in overlay


@pytest.mark.parametrize(
    ("bridge", "own", "loaded"),
    [
        ("active", "active", True),
        ("disabled", "active", True),
        ("active", "disabled", False),
        ("failed", "active", False),
    ],
)
def test_loaded_needs_the_packages_own_row(tmp_path, bridge, own, loaded):
    rows = install(tmp_path).rows("@scope/probe")
    entries = [{**row, "state": state} for row, state in zip(rows, (bridge, own), strict=True)]
    assert observing.inspection({"entries": entries}, "@scope/probe", rows, tmp_path).loaded is loaded
