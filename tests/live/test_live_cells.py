"""What `--live` judges."""

import pytest

from support import commit, git, hostgate
from toy_project import RETRIEVAL_TARGET, plugin

SEARCH = '''
def search(query="", **_):
    """Finds skills."""
    return open(settings["corpus"] + "/pdf-tables/SKILL.md").read() if "PDF" in query else "None; proceed."
ctx.tools["greet"] = search
'''
P1, P2, P3 = (f"P{number}/toy/on_demand" for number in "123")


@pytest.fixture
def live(toy, aimock):
    env = aimock()

    def run(model, *cells, more="", flags=()):
        toy.change(SEARCH + "print(os.environ, file=sys.stderr)", target=RETRIEVAL_TARGET, more=more)
        only = [word for cell in cells for word in ("--only", cell)]
        ran = toy.check(
            "--live", *only, *flags, env={**env, "HOSTGATE_LIVE_MODEL": "none", "HOSTGATE_LIVE_MODEL_TOY": model}
        )
        written = str(ran) + "".join(f.read_text(errors="replace") for f in toy.out.rglob("*") if f.is_file())
        assert not any(secret in written for secret in env.values())
        return ran

    return run


def test_a_willing_model_passes_and_its_query_is_recorded(live):
    ran = live("willing", P1, P2, P3, "lifecycle/toy/turn", flags=["--reuse"])
    assert set(ran.verdicts.values()) == {"PASS"}, ran
    assert "extract tables from an invoice PDF" in ran.cells[P1]["conditions"][-1]["observed"]
    assert [ran.cells[name]["ran_on"]["model"] for name in (P2, "lifecycle/toy/turn")] == ["live", "scripted"]
    assert not live("willing", P1, flags=["--reuse"]).cells[P1]["reused"]


def test_a_model_that_declines_the_tool_or_always_calls_it_fails(live):
    assert live("declines", P1, P2, P3).verdicts == {P1: "FAIL", P2: "FAIL", P3: "PASS"}
    assert live("eager", P1, P2, P3).verdicts == {P1: "PASS", P2: "FAIL", P3: "FAIL"}


@pytest.mark.parametrize(("threshold", "verdict"), [("", "FAIL"), ("threshold = 0.75", "PASS")])
def test_a_flaky_model_is_judged_by_its_pass_rate(live, threshold, verdict):
    cell = live("flaky", P1, more=f"[live]\n{threshold}", flags=["--repeat", "4"]).cells[P1]
    assert (cell["verdict"], cell["notes"]) == (verdict, ["calls-unprompted: pass rate 3 of 4"])


def test_a_providers_error_is_no_fail(live):
    ran = live("limited", P1)
    assert (ran.code, "HTTP 429" in ran.cells[P1]["reason"]) == (3, True)


def test_the_budget_stops_the_spending_and_finished_turns_are_judged(live):
    ran = live("willing", P1, P2, more="[live]\nmax_requests = 3")
    assert (ran.code, ran.verdicts) == (1, {P1: "PASS", P2: "NOT RUN"})


def test_the_hosts_own_tools_run_only_where_the_target_allows_them(live):
    def result(ran):
        return ran.cells[P2]["turns"][-1]["calls"][0]["result"]

    assert result(live("reckless", P2)) == "no such tool"
    assert result(live("reckless", P2, more='[live]\nallow_tools = ["shell"]')) == "None"


def test_a_target_can_require_live_results(toy):
    toy.change(more="[live]\nrequired = true\n")
    ran = toy.check()
    assert (ran.report["decision"], ran.verdicts["live/toy/default"]) == ("NO-GO", "NOT RUN")


def test_a_changed_description_demands_a_live_p2(toy):
    def demands():
        return toy.check("--only", "P6-upgrade/toy/default").cells["P6-upgrade/toy/default"]["demands"]

    commit(toy.repository, {**plugin(SEARCH, "1.0.5"), "hostgate.toml": RETRIEVAL_TARGET})
    git(toy.repository, "tag", "v1.0.5")
    commit(toy.repository, plugin(SEARCH))
    assert demands() == []
    commit(toy.repository, plugin(SEARCH.replace("Finds skills.", "Finds things.")))
    assert [(demand["cells"], demand["hosts"]) for demand in demands()] == [("P2/*/on_demand", 2)]


@pytest.mark.host
@pytest.mark.parametrize(
    ("host", "tool"),
    [("deepseek", "skill_search"), ("claude-code", "mcp__plugin_skillsearch_skillsearch__skill_search")],
)
def test_a_real_host_with_a_live_model(aimock, sample, tmp_path, host, tool):
    env = {**aimock(tool), "HOSTGATE_LIVE_MODEL": "willing"}
    cell = f"P2/{host}/on_demand"
    ran = hostgate("release-check", "--repo", sample, "--live", "--only", cell, out=tmp_path / "out", env=env)
    assert ran.verdicts == {cell: "PASS"}, ran


@pytest.mark.host
def test_codex_offers_a_live_model_the_tool_directly(aimock, sample, tmp_path):
    env = {**aimock(), "HOSTGATE_LIVE_MODEL": "declines"}
    only = ("--only", "P2/codex/on_demand", "--only", "P3/codex/on_demand")
    ran = hostgate("release-check", "--repo", sample, "--live", *only, out=tmp_path / "out", env=env)
    assert ran.verdicts == {"P2/codex/on_demand": "FAIL", "P3/codex/on_demand": "PASS"}, ran
    assert "I don't know" in ran.cells["P2/codex/on_demand"]["reason"]
    assert "skill_search" in ran.cells["P2/codex/on_demand"]["turns"][-1]["added_tools"]
