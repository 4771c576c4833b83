"""Reading a plugin's database and its doctor."""

import sqlite3
from contextlib import closing

import pytest

from hostgate.core.errors import PluginError
from hostgate.system.process import Result
from hostgate_corpus.learning.config import LearningConfig
from hostgate_corpus.learning.database import Database
from hostgate_corpus.learning.doctor import diagnose

HEALTHY = """\
┌─────────┬───────────┬──────────────┬────────────────┬─────────────┬───────────────┐
│ (index) │ installed │ host_enabled │ config_matches │ host_status │ install_drift │
├─────────┼───────────┼──────────────┼────────────────┼─────────────┼───────────────┤
│ 0       │ \x1b[33mtrue\x1b[39m │ true  │ true           │ 'loaded'    │ false         │
└─────────┴───────────┴──────────────┴────────────────┴─────────────┴───────────────┘
Recommended next step: nothing
"""


@pytest.mark.parametrize(
    ("output", "code", "complaint"),
    [
        (HEALTHY, 0, ""),
        (HEALTHY, 1, "exited 1"),
        ("", 0, "nothing matches"),
        (HEALTHY.replace("'loaded'", "'error'"), 0, "host_status: loaded"),
        (HEALTHY.replace("false", "true"), 0, "install_drift: true"),
        (HEALTHY.replace("nothing", "ee repair openclaw"), 0, "ee repair openclaw"),
        (f"{HEALTHY}Host error: no such module", 0, "no such module"),
    ],
)
def test_the_default_patterns_read_a_console_table(output, code, complaint):
    diagnosis = diagnose(LearningConfig(), Result((), code, output, ""))
    assert (bool(diagnosis.complaints), diagnosis.drifted) == (bool(complaint), "drift" in complaint)
    assert complaint in " ".join(diagnosis.complaints)


@pytest.fixture
def file(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "what? #1.db")) as connection:
        connection.executescript("""
            CREATE TABLE "a ""b""; c" (record_id, outcome_signal);
            INSERT INTO "a ""b""; c" VALUES (1, 'success');
            CREATE TABLE experience_nodes (id, phase);
            INSERT INTO experience_nodes VALUES (1, 'active');
        """)
    return path


def test_names_stay_text_and_the_file_stays_as_it_was(file):
    before, database = file.read_bytes(), Database(file, LearningConfig(tables={"records": 'a "b"; c'}))
    assert database.rows("records") == [{"record_id": 1, "outcome_signal": "success"}]
    assert (file.read_bytes(), list(file.parent.iterdir())) == (before, [file])


def test_what_is_missing_is_named_with_the_key_that_sets_it(file):
    database, nowhere = Database(file, LearningConfig()), Database(file.with_name("none.db"), LearningConfig())
    assert "learning.tables.jobs" in database.describe("jobs", database.row("jobs"))
    assert "learning.database" in nowhere.describe("jobs", nowhere.row("jobs"))
    assert not file.with_name("none.db").exists()
    with pytest.raises(PluginError, match=r"has state.*learning\.columns\.nodes"):
        database.rows("nodes")


def test_a_file_that_cannot_be_read_does_not_pass_for_empty(file):
    file.write_text("This is no database. " * 20)
    with pytest.raises(PluginError, match="not a database"):
        Database(file, LearningConfig(wait=0.01)).rows("jobs")
