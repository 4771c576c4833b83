import re

import pytest

from hostgate_corpus.samples import write_sample
from support import ROOT, edit, hostgate


@pytest.fixture
def target(tmp_path):
    write_sample(tmp_path / "sample", "capture")
    return tmp_path / "sample/hostgate.toml"


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("port = 14242", "Add `ports = [14242]`"),
        ('replay = { command = "hook {transcript}" }', "Set 'capture.transcript'"),
        ('verify = { on = "test -d {host_hoem}" }', "Did you mean 'host_home'?"),
    ],
)
def test_a_wrong_table_is_refused_with_the_fix(target, line, says):
    edit(target, "[capture]\n", f"[capture]\n{line}\n")
    ran = hostgate("plan", "--repo", target.parent)
    assert ran.code == 2
    assert says in ran.stderr


def test_the_example_in_the_docs_can_be_planned(target):
    example = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/capture.md").read_text(encoding="utf-8"), re.DOTALL)
    target.write_text("\n".join(example), encoding="utf-8")
    ran = hostgate("plan", "--repo", target.parent, "--only", "capture/codex/replay")
    assert ran.code == 0, ran
