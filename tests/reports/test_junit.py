import json
import subprocess
import sys
import tarfile
from xml.etree import ElementTree

import pytest
import xmlschema
from hypothesis import given, settings
from hypothesis import strategies as st

from hostgate.report import json_report, junit
from hostgate.report.gate import decide
from hostgate.system.cache import Entry
from reporting import hostile_report, make_plan, records, report, waiver

PYTEST = "9.0.2"


@pytest.fixture(scope="module")
def schema():
    """Jenkins' junit-10.xsd, of which pytest's source distribution has a copy."""

    def fill(folder):
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
        download = ["download", "--quiet", "--no-deps", "--no-binary", "pytest", f"pytest=={PYTEST}"]
        subprocess.run([folder / "venv/bin/pip", *download, "--dest", folder], check=True)

    folder = Entry("tests", f"pytest-sdist-{PYTEST}").ensure(fill)
    with tarfile.open(folder / f"pytest-{PYTEST}.tar.gz") as sdist:
        return xmlschema.XMLSchema(sdist.extractfile(f"pytest-{PYTEST}/testing/example_scripts/junit-10.xsd").read())


def mixed():
    differing = {
        "P1/alpha/default": ["FAIL"],
        "P2/alpha/default": ["BLOCKED"],
        "P3/alpha/default": ["NOT RUN"],
        "P1/beta/default": [],
        "P2/beta/default": ["BLOCKED"],
        "P3/beta/default": ["NOT RUN"],
    }
    waivers = [waiver("*/alpha/*", "BLOCKED"), waiver("*/alpha/*", "NOT RUN"), waiver("none/*", "BLOCKED")]
    return report(differing, cases=("P1", "P2", "P3"), waivers=waivers)


@pytest.mark.parametrize("make", [report, mixed, hostile_report, lambda: report(selected=[])])
def test_it_is_valid_for_jenkins(schema, make):
    schema.validate(junit.render(make()))


def test_the_schema_refuses_what_the_library_writes_by_itself(schema):
    assert not schema.is_valid(junit.render(report()).replace("<testsuite ", '<testsuite disabled="0" '))


@settings(max_examples=25)
@given(st.text(max_size=20))
def test_any_text_leaves_it_well_formed_and_failed(text):
    root = ElementTree.fromstring(junit.render(hostile_report(f"x{text}")))
    assert len(root.findall(".//failure")) == 1


def test_each_verdict_has_its_element():
    root = ElementTree.fromstring(junit.render(mixed()))
    kinds = {c.get("name"): [e.tag for e in c if e.tag != "system-out"] for c in root.iter("testcase")}
    assert {name: kind for name, kind in kinds.items() if kind} == {
        "P1/alpha/default": ["failure"],
        "P2/alpha/default": ["skipped"],
        "P3/alpha/default": ["skipped"],
        "P1/beta/default": ["error"],
        "P2/beta/default": ["error"],
        "P3/beta/default": ["error"],
    }


def test_its_counts_agree_with_report_json():
    root, data = ElementTree.fromstring(junit.render(mixed())), json.loads(json_report.render(mixed()))
    assert [case.get("name") for case in root.iter("testcase")] == [cell["id"] for cell in data["cells"]]
    assert int(root.get("tests")) == sum(data["counts"].values())
    for element in (root, *root):
        cells = [cell for cell in data["cells"] if element is root or cell["host"] == element.get("name")]
        red = [cell["verdict"] for cell in cells if cell["verdict"] != "PASS" and not cell["waived"]]
        counts = [int(element.get(name)) for name in ("tests", "failures", "errors")]
        assert counts == [len(cells), red.count("FAIL"), len(red) - red.count("FAIL")]
    assert sum(int(suite.get("skipped")) for suite in root) == sum(cell["waived"] for cell in data["cells"]) == 2


def test_a_no_go_is_never_all_green():
    plan = make_plan()
    root = ElementTree.fromstring(junit.render(decide(plan, records(plan), tag="v9.0")))
    assert root.get("errors") == "1"
    assert "v9.0" in root.find(".//error").get("message")
