import json

import pytest

from hostgate.core.host import Placement
from hostgate.core.turn import Call
from hostgate_hosts.hermes import Hermes, loading


@pytest.mark.parametrize(
    ("result", "failed"),
    [
        (json.dumps({"error": "Memory tool 'find' failed: boom"}), True),
        (json.dumps({"error": "[TOOL_ERROR] Tool execution failed: ValueError: boom"}), True),
        ("Error executing tool 'find': timed out after 9s", True),
        ("Tool 'find' does not exist. Available tools: memory", True),
        (json.dumps({"error": None, "hits": []}), False),
        ("The log says: Error executing tool 'x'", False),
        (None, False),
    ],
)
def test_a_call_failed_only_where_hermes_says_so(result, failed):
    assert Hermes.dialect.read_call(Call("find", result=result)) == Call("find", result=result, failed=failed)


def loaded(tmp_path, source, *log):
    (tmp_path / "__init__.py").write_text(source)
    (tmp_path / "log").write_text("\n".join(log))
    return loading.inspect(Placement("mine", tmp_path, tmp_path), tmp_path / "log").loaded


def test_a_provider_is_loaded_when_hermes_activates_that_one(tmp_path):
    assert loaded(tmp_path, "MemoryProvider", "INFO run_agent: Memory provider 'mine' activated")
    assert not loaded(tmp_path, "MemoryProvider", "INFO run_agent: Memory provider 'other' activated")


def test_another_plugins_success_does_not_count_for_a_general_plugin(tmp_path):
    begin = "[plugins] DEBUG Loading plugin '{}' (source=user, kind=standalone, path=/x)".format
    done = "[plugins] DEBUG   registered: 1 tool(s), 0 hook(s)"
    assert loaded(tmp_path, "", begin("mine"), done, begin("other"))
    assert not loaded(tmp_path, "", begin("mine"), begin("other"), done)
    assert not loaded(tmp_path, "", begin("mine"), "[plugins] WARNING Failed to load plugin 'mine': boom", done)
