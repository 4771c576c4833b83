"""report.html in a real browser."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from hostgate.core.record import CallEvidence, TurnEvidence
from hostgate.report import html
from hostgate.report.gate import decide
from reporting import condition, hostile_report, make_plan, record, waiver

FAILED, WAIVED, PASSED = "P2/beta/default", "P2/alpha/default", "P1/beta/default"
TURN = TurnEvidence(
    label="asking",
    prompt="Find the table.",
    completed=True,
    offered=["shell", "search"],
    added_tools={"search": "Searches skills"},
    injected="Before: \nA skill's body",
    messages=[("system", "You are a host."), ("user", "Before: Find the table.\nA skill's body\nThe host's footer")],
    calls=[CallEvidence(tool="search", arguments="{}", result="One hit")],
    log="a line of the log",
    seconds=2.5,
)


def no_go(turn=TURN, **more):
    plan = make_plan(waivers=[waiver("*", "BLOCKED")], **more)
    differing = {FAILED: ["PASS", condition("FAIL", "body", "only the title")], WAIVED: ["BLOCKED"]}
    return decide(plan, [record(plan, n, *differing.get(n, ["PASS"]), turns=[turn]) for n in plan.selected])


@pytest.fixture(scope="module")
def browser():
    if not (program := next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("No chromium is on PATH. Install it.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program,
            # Without it Playwright passes --no-sandbox, which only root needs.
            chromium_sandbox=os.geteuid() != 0,
            args=["--disable-gpu", "--disable-quic", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"],
        )


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report, and holds it to loading nothing else and logging no error."""
    file, requests, errors = tmp_path / "report.html", set(), []

    def show(report, fragment="", **options):
        file.write_text(html.render(report), encoding="utf-8")
        page = browser.new_context(offline=True, **options).new_page()
        page.on("request", lambda request: requests.add(request.url))
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("console", lambda message: errors.append(message.text))
        page.goto(file.as_uri() + fragment)
        return page

    yield show
    for context in browser.contexts:
        context.close()
    assert (requests, errors) == ({file.as_uri()}, [])


def cell(page, name):
    return page.locator(f'[id="{name}"]')


def test_the_decision_comes_first_then_the_matrix_then_the_failure(show):
    page = show(no_go())
    expect(page.locator("h1")).to_contain_text("NO-GO")
    expect(page.get_by_text("1 cell is FAIL.")).to_be_in_viewport()
    tops = [page.locator(part).first.bounding_box()["y"] for part in ("h1", "#matrix", ".cell")]
    assert tops == sorted(tops)
    assert page.locator(".cell").first.get_attribute("id") == FAILED
    for text in ("only the title", f"hostgate release-check --only {FAILED}", "1.0, stock, real, scripted", "2.5 s"):
        expect(cell(page, FAILED).get_by_text(text)).to_be_visible()
    cell(page, FAILED).get_by_text("The end of the host's").click()
    expect(cell(page, FAILED).get_by_text("a line of the log")).to_be_visible()
    # Words, not colours, tell the verdicts apart.
    assert page.locator("#matrix tr", has_text="P2").inner_text().split() == "P2 ⊘ BLOCKED waived ✗ FAIL".split()  # noqa: SIM905


def test_the_plugins_text_and_no_other_is_highlighted(show):
    marks = cell(show(no_go()), FAILED).locator("mark")
    expect(marks).to_have_text(["search Searches skills", "Before:", "A skill's body", "One hit"])
    assert marks.first.evaluate("mark => getComputedStyle(mark).textDecorationLine") == "underline"


def test_added_text_that_the_excerpts_miss_is_shown_too(show):
    page = show(no_go(TURN.model_copy(update={"injected": "Deep in the system prompt"})))
    expect(cell(page, FAILED).locator("mark", has_text="Deep in the system prompt")).to_be_visible()


def test_a_control_turn_starts_folded(show):
    plan, control = make_plan(), TurnEvidence(label="no plugin", prompt="The control's prompt", completed=True)
    page = show(decide(plan, [record(plan, name, "FAIL", turns=[control, TURN]) for name in plan.selected]))
    for name in plan.selected[:2]:  # the cell that holds the turns, and one that shares them
        expect(cell(page, name).get_by_text("A skill's body")).to_be_visible()
        expect(cell(page, name).get_by_text(control.prompt)).to_be_hidden()
        cell(page, name).get_by_text("no plugin").click()
        expect(cell(page, name).get_by_text(control.prompt)).to_be_visible()


def test_the_keyboard_leads_from_the_matrix_into_a_cell(show):
    page = show(no_go())
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.ariaLabel") == f"PASS {PASSED}":
            break
    page.keyboard.press("Enter")
    expect(cell(page, PASSED).locator("summary").first).to_be_focused()
    expect(cell(page, PASSED).get_by_text("A skill's body")).to_be_visible()
    page.keyboard.press("Enter")
    expect(cell(page, PASSED).get_by_text("A skill's body")).to_be_hidden()


def test_it_is_whole_without_scripts(show):
    page = show(no_go(), java_script_enabled=False)
    expect(cell(page, FAILED).get_by_text("A skill's body")).to_be_visible()
    cell(page, PASSED).locator("summary").click()
    expect(cell(page, PASSED).get_by_role("link", name=FAILED)).to_be_visible()


def test_300_cells_hold_a_shared_turn_once_and_can_be_filtered_on_a_phone(show):
    large = no_go(hosts=["alpha", "beta", *"cdefghij"], cases=[f"P{n}" for n in range(28)])
    text = html.render(large)
    assert (len(large.rows), text.count("a line of the log")) == (300, 10)
    assert len(text) < 500_000
    page = show(large, "#P27/j/default", viewport={"width": 390, "height": 800})
    expect(cell(page, "P27/j/default").get_by_text("A skill's body")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.get_by_label("Filter").fill("beta fail")
    expect(page.locator(".cell:visible")).to_have_count(1)


def test_it_follows_the_light_or_dark_setting(show):
    page, colours = show(no_go()), "[getComputedStyle(document.body)].flatMap(s => [s.backgroundColor, s.color])"
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        paper, ink = (int(colour[4:].split(",")[0]) for colour in page.evaluate(colours))
        assert (paper - ink if scheme == "light" else ink - paper) > 180


def test_markup_stays_text(show):
    tags = "[...document.querySelectorAll('*')].map(e => e.tagName + e.getAttributeNames()).filter(t => t != 'MARK')"
    plain = show(hostile_report("plain")).evaluate(tags)
    page = show(hostile_report())
    assert page.evaluate(tags) == plain
    assert page.evaluate("window.ran") is None
    said = cell(page, "P1/alpha/default").inner_text()
    assert all(part in said for part in ("<script>window.ran=1</script>", "{{7*7}}", "::error::planted", r"\x07"))
