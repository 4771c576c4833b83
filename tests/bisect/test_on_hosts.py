"""Bisect on real hosts."""

import re
import uuid

import pytest
from benchmarks.history import write_history

from support import commit, edit, hostgate

pytestmark = pytest.mark.host


def host_runs(ran):
    return int(re.search(r"Host runs: (\d+)", ran.stderr)[1])


def test_docs_need_no_host_run_and_the_wire_shows_the_fault(sample):
    engine = sample / "engine/engine.mjs"
    good = commit(sample, {"engine/engine.mjs": f"{engine.read_text()}// {uuid.uuid4()}\n"})  # new to the cache
    for number in range(3):
        commit(sample, {"README.md": str(number)})
    edit(engine, "${skill.body}", "${skill.description}")
    culprit = commit(sample, {})
    commit(sample, {"README.md": "last"})
    ran = hostgate("bisect", "--good", good, "--bad", "HEAD", "--only", "P1/hermes/auto", cwd=sample)
    assert (ran.code, ran.stdout.splitlines()[-1]) == (0, f"first bad commit: {culprit}"), ran
    assert re.search(r"^ +- +injected: .*Vireo-CSV-3", ran.stdout, re.MULTILINE)
    assert host_runs(ran) == 4  # the two ends and the two confirmations


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "cell", "at"),
    [
        ("12-both-channels", "P4/hermes/auto", 133),
        ("26-old-settings-refused", "P6-upgrade/hermes/default", 46),
        ("17-mcp-exits-in-auto", "mcp/workbuddy/auto", 171),
    ],
)
def test_the_planted_commit_is_found_among_200(tmp_path, fault, cell, at):
    history = write_history(tmp_path / "plugin", fault, at=at)
    ran = hostgate("bisect", "--repo", history.folder, "--good", history.good, "--bad", history.bad, "--only", cell)
    assert (ran.code, ran.stdout.splitlines()[-1:]) == (0, [f"first bad commit: {history.culprit}"]), ran
    if "upgrade" in cell:
        assert f"upgrade-test --repo {history.folder} --from {history.good} --to {history.culprit}" in ran.stdout


@pytest.mark.slow
def test_the_host_release_that_broke_the_plugin_is_found(sample):
    picky = 'return __import__("hermes_cli").__version__ < "0.18.2"'
    edit(sample / "plugin-hermes/__init__.py", "return True", picky)
    ends = ("--good", "0.18.1", "--bad", "0.19.0")
    ran = hostgate("bisect", "--releases-of", "hermes", *ends, "--only", "P1/*/on_demand", "--dirty", cwd=sample)
    assert (ran.code, ran.stdout.splitlines()[-1:]) == (0, ["first bad version: 0.18.2"]), ran
    assert re.search(r"^ +- +tool offered: skill_search", ran.stdout, re.MULTILINE)
