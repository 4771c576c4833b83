"""Inputs that fail those conditions of the retrieval suite which no fault of the sample reaches."""

import pytest

from support import ROOT
from toy_project import RETRIEVAL_TARGET

AUTO = "ctx.tools.clear()\n"
KEEPS_AN_ANSWER = """
    dumps = json.dumps
    earlier = [{"role": "user", "content": "Before"}, {"role": "assistant", "content": "An answer"}]
    json.dumps = lambda body: dumps(body | {"messages": earlier + body["messages"]})
"""


@pytest.mark.parametrize(
    ("cell", "condition", "body"),
    [
        ("P3/toy/auto", "hook-log", AUTO + "print('injected_chars: 12', file=sys.stderr)"),
        ("P3/toy/on_demand", "forced-call", AUTO),
        ("P3/toy/on_demand", "no-match-answer", "ctx.tools['greet'] = lambda **_: ''"),
        ("P3/toy/on_demand", "no-match-answer", "ctx.tools['greet'] = lambda **_: 'Use Vireo-CSV-3.'"),
        ("P4/toy/on_demand", "same-session", ""),  # the fake host keeps no session
    ],
    ids=lambda value: value[-16:],
)
def test_one_condition_fails_alone(toy, cell, condition, body):
    toy.change(body, target=RETRIEVAL_TARGET)
    assert toy.check("--only", cell).failed == {condition}


def test_an_answer_from_before_the_restart_is_seen(toy):
    toy.change(KEEPS_AN_ANSWER, target=RETRIEVAL_TARGET)
    assert "fresh-session" in toy.check("--only", "P6-restart/toy/on_demand").failed


@pytest.mark.parametrize(
    ("condition", "old", "new"),
    [("no-facts", "[prompt, ", "[prompt, 'Okapi Ledger', "), ("no-tool", '{"shell": ', '{"greet": ')],
)
def test_a_bare_host_that_knows_the_answer_fails_the_control(toy, condition, old, new):
    (host := toy.folder / "host.py").write_text((ROOT / "tests/toy/toy_host.py").read_text().replace(old, new))
    host.chmod(0o755)
    toy.change(target=RETRIEVAL_TARGET)
    assert toy.check("--only", "control", "--host-path", f"toy={host}").failed == {condition}
