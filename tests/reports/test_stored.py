"""What an earlier release stored must open whole. Never write the files in format-1/ again."""

import shutil
from pathlib import Path

from hostgate.core.manual import load_manual
from support import hostgate


def test_a_run_of_format_1_is_decided_and_compared_as_it_was(tmp_path):
    out = shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "out")
    old = shutil.copy(out / "report.json", tmp_path)
    ran = hostgate("report", "--against", old, out=out)
    assert (ran.report["decision"], ran.report["against"]["changes"]) == ("PARTIAL", [])
    assert ran.verdicts == {"build/toy/default": "PASS", "lifecycle/toy/load": "PASS"}
    assert ran.cells["lifecycle/toy/load"]["turns"][-1]["added_tools"] == {"greet": "Greets."}
    assert [len(steps) for steps in load_manual(out / "manual/toy.json").cells.values()] == [6, 4]
