"""What the formats say, and that a plugin's output stays text in each."""

import json
import re
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from hostgate.cli.display import show_report
from hostgate.core.record import RanOn
from hostgate.report import github, html, json_report, junit, markdown
from hostgate.report.gate import decide
from reporting import HOSTILE, RAN_ON, condition, hostile_report, make_plan, record, records, report, waiver

CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e\uffff]")
COMMAND = re.compile(r"^\s*::\w|##\[", re.MULTILINE)
FILES = {"junit": junit.render, "json": json_report.render, "markdown": markdown.render, "html": html.render}


@pytest.fixture(params=[*FILES, "summary", "terminal"])
def render(request, capsys):
    def terminal(decided):
        show_report(decided, None)
        return capsys.readouterr().out

    return {**FILES, "summary": github.summary, "terminal": terminal}[request.param]


def test_no_control_character_or_workflow_command_gets_through(render):
    assert CONTROL.search(HOSTILE)
    assert COMMAND.search(HOSTILE)
    text = render(hostile_report())
    assert "planted" in text
    assert not CONTROL.search(text)
    assert not COMMAND.search(text)


def test_every_format_prints_used_and_unused_waivers(render):
    waivers = [waiver("P1/*", "BLOCKED", reason="lacks a slot"), waiver("P7/*", "BLOCKED", reason="long gone")]
    text = render(report({"P1/alpha/default": ["BLOCKED"]}, waivers=waivers))
    assert "lacks a slot" in text
    assert "long gone" in text
    assert "unused" in text or '"applied_to": []' in text


@pytest.mark.parametrize("live", [False, True])
def test_every_format_says_when_the_model_was_scripted(render, live):
    assert ("model behaviour was not tested" in render(report(live=live))) is not live


def test_every_format_tells_a_manual_pass_and_shows_notes(render):
    plan = make_plan()
    by_hand = record(plan, plan.selected[-1], "PASS", ran_on=RanOn(host_version="5", manual=True), notes=["3 of 3"])
    manual = re.compile(r'manual(?!": false)|by hand')
    text = render(decide(plan, [*records(plan)[:-1], by_hand]))
    assert manual.search(text)
    assert "3 of 3" in text
    assert not manual.search(render(report()))


def test_the_terminal_does_not_read_markup(capsys):
    show_report(hostile_report(), None)
    assert "[bold red]rich[/]" in capsys.readouterr().out


def test_json_and_xml_read_back_as_what_was_said():
    cells = {cell["id"]: cell for cell in json.loads(json_report.render(hostile_report()))["cells"]}
    assert cells["P1/alpha/default"]["conditions"][0]["observed"] == HOSTILE
    failure = ElementTree.fromstring(junit.render(hostile_report())).find(".//failure")
    assert all(part in failure.text for part in ("<script>", "\n::error::planted", "##[error]", r"\x07"))


def structure(text):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    return [part.type for token in tokens for part in token.children or [token] if part.type != "text"]


@pytest.mark.parametrize("text", [HOSTILE, "- a", "1. a", "---", "> a", "<b>", "a\\", "a|b", "~~a~~", "a\u2028# b"])
def test_markdown_has_the_same_structure_whatever_was_said(text):
    assert structure(markdown.render(hostile_report(text))) == structure(markdown.render(hostile_report("plain")))


def test_markdown_lists_a_host_once_for_each_way_it_ran():
    plan = make_plan()
    live = record(plan, plan.selected[-1], "PASS", ran_on=RAN_ON.model_copy(update={"model": "live"}))
    text = markdown.render(decide(plan, [*records(plan)[:-1], live]))
    expected = [("alpha", "scripted"), ("beta", "scripted"), ("beta", "live")]
    assert re.findall(r"\| (\w+) \| 1.0, stock, real, (\w+)", text) == expected


def test_an_annotation_is_one_command_that_holds_the_text():
    lines = list(github.annotations(hostile_report()))
    assert len(lines) == 2
    for line in lines:
        assert re.fullmatch(r"::error title=[^:,\n]+::[^\n]+", line)
        assert not CONTROL.search(line)
        assert "%0A::warning" in unquote(line)


def test_the_summary_and_annotations_keep_within_githubs_limits():
    plan = make_plan(cases=[f"P{n}" for n in range(150)])
    found = [record(plan, name, condition("FAIL", observed=name + "é" * 40_000)) for name in plan.selected]
    decided = decide(plan, found)
    summary, annotations = github.summary(decided), list(github.annotations(decided))
    assert 900_000 < len(summary.encode()) <= 1024 * 1024
    assert summary.startswith("# NO-GO")
    assert summary.endswith("The rest is in report.html.\n")
    assert len(annotations) == 9
    assert max(len(line) for line in annotations) < 4096
