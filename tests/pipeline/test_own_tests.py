"""A user's own pytest cases run on the same fixtures, and none can vanish."""

MINE = """
import pytest
from helper import NAME
from hostgate.core.turn import Call, Question

def test_greets(lab):
    assert lab.ask(Question("Hi", (Call("greet", {"name": NAME}),))).calls[0].result == "Hello, Ann!"

def test_wrong(lab):
    assert lab.ask(Question("Hi")).injected == "something"

@pytest.mark.parametrize("number", [1, 2])
def test_one_parameter_fails(number):
    assert number == 2

@pytest.mark.parametrize("number", [1, pytest.param(2, marks=pytest.mark.skip)])
def test_one_parameter_is_skipped(number):
    assert number

@pytest.mark.skip
def test_skipped():
    assert False

if False:
    def test_never_defined():
        assert False

class TestGroup:
    def test_method(self, check):
        check.that("mine", True, "it holds", "it does")
"""


def test_every_test_has_a_cell_whatever_pytest_is_told(toy):
    files = {
        "gate/mine.py": MINE,
        "gate/helper.py": "NAME = 'Ann'",
        "gate/broken.py": "import no_such_module\ndef test_it(): pass",
        "gate/unparsed.py": "def test_it(:",
        "gate/made.py": "def test_it(): assert True\nglobals()['test_hidden'] = lambda: None",
        "gate/conftest.py": "collect_ignore_glob = ['*']",
        "pytest.ini": "[pytest]\naddopts = -k nothing",
    }
    names = '["gate/mine.py", "gate/broken.py", "gate/unparsed.py", "gate/made.py"]'
    toy.change(more=f"[tests]\nfiles = {names}\n", files=files)
    ran = toy.check(env={"PYTEST_ADDOPTS": "-k nothing"})
    assert {name: cell["verdict"] for name, cell in ran.cells.items() if cell["suite"] == "tests"} == {
        "mine/toy/test_greets": "PASS",
        "mine/toy/test_wrong": "FAIL",
        "mine/toy/test_one_parameter_fails": "FAIL",
        "mine/toy/test_one_parameter_is_skipped": "NOT RUN",
        "mine/toy/test_skipped": "NOT RUN",
        "mine/toy/test_never_defined": "ERROR",
        "mine/toy/TestGroup.test_method": "PASS",
        "broken/toy/test_it": "ERROR",
        "unparsed/toy/default": "ERROR",
        "made/toy/test_it": "ERROR",
    }
    assert "no_such_module" in ran.cells["broken/toy/test_it"]["reason"]
    assert ran.verdicts["hygiene/toy/default"] == "PASS"
    assert "mine/toy/test_wrong" in (toy.out / "junit.xml").read_text()
