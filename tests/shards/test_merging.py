"""Shards with records made by hand. test_stages.py makes real ones."""

import hashlib
import shutil

import pytest

from hostgate.core.record import Shipped
from hostgate.run.reporting import merge, release_files, thinned
from hostgate.run.store import Store
from reporting import make_plan, records
from support import hostgate


@pytest.fixture
def shard(tmp_path):
    def shard(name, part, flag="--host", differing=None, **more):
        """What `release-check` leaves when `flag` chooses the cells whose names hold `part`."""
        whole = make_plan(**more)
        selected = tuple(cell for cell in whole.selected if any(word in cell for word in part.split()))
        plan, store = whole.model_copy(update={"selected": selected, "narrowed_by": (flag,)}), Store(tmp_path / name)
        store.begin(plan)
        for found in records(plan, differing):
            store.write(found)
        return store

    return shard


def decisions(*shards):
    """In either order, as the first shard supplies the plan."""
    return {merge(shards).decision, merge(shards[::-1]).decision}


def test_shards_that_cover_the_plan_are_go(shard):
    assert decisions(shard("a", "alpha"), shard("b", "beta")) == {"GO"}
    assert decisions(shard("c", "build P1", "--only"), shard("d", "control P2", "--only")) == {"GO"}


def test_shards_that_leave_a_host_out_are_partial(shard):
    hosts = ("alpha", "beta", "gamma")
    assert decisions(shard("a", "alpha", hosts=hosts), shard("b", "beta", hosts=hosts)) == {"PARTIAL"}


@pytest.mark.parametrize("flag", ["dirty", "unreleased"])
def test_shards_of_less_than_a_release_stay_partial(shard, flag):
    assert decisions(shard("a", "alpha", **{flag: True}), shard("b", "beta", **{flag: True})) == {"PARTIAL"}


def test_a_cell_that_judges_all_turns_cannot_be_split_from_them(shard):
    cases = ("P1", "hygiene")
    apart = shard("a", "hygiene", "--only", cases=cases), shard("b", "build control P1", "--only", cases=cases)
    assert decisions(*apart) == {"PARTIAL"}
    plan = make_plan(cases=cases)
    assert thinned(plan, ["hygiene/alpha/default", "P1/alpha/default"]) == ("--only",)
    assert thinned(plan, plan.selected) == thinned(plan, ["P1/alpha/default"]) == ()


def test_reporting_again_does_not_promote_a_narrowed_run(shard):
    folder = shard("a", "alpha", hosts=["alpha"]).folder
    assert hostgate("report", out=folder).report["decision"] == "PARTIAL"


def test_a_failure_in_one_shard_is_no_go(shard):
    assert decisions(shard("a", "alpha"), shard("b", "beta", differing={"P1/beta/default": ["FAIL"]})) == {"NO-GO"}


@pytest.mark.parametrize(
    ("other", "says"),
    [({"commit": "f" * 40}, "another commit"), ({"inputs": "x"}, "another target file"), ({"live": True}, "flags")],
)
def test_a_shard_of_another_plan_is_no_go(shard, other, says):
    shards = shard("a", "alpha"), shard("b", "beta", **other)
    assert decisions(*shards) == {"NO-GO"}
    assert says in merge(shards).reasons[0]
    assert merge([shard("c", "alpha beta", **other)], make_plan()).decision == "NO-GO"


def truncate(path):
    path.write_bytes(path.read_bytes()[:40])


DAMAGE = {
    "no folder": lambda store: shutil.rmtree(store.folder),
    "no plan": lambda store: (store.folder / "plan.json").unlink(),
    "half a plan": lambda store: truncate(store.folder / "plan.json"),
    "no records": lambda store: shutil.rmtree(store.records),
    "a record lost": lambda store: store.path("P1/beta/default").unlink(),
    "half a record": lambda store: truncate(store.path("P1/beta/default")),
    "all records halved": lambda store: [truncate(path) for path in store.records.iterdir()],
    "a record in another's place": lambda store: shutil.copy(*map(store.path, ("P2/beta/default", "P1/beta/default"))),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_shard_is_no_go_even_beside_a_sound_copy(shard, damage):
    alpha, beta, copy = shard("a", "alpha"), shard("b", "beta"), shard("c", "beta")
    DAMAGE[damage](beta)
    assert decisions(alpha, beta) == decisions(alpha, beta, copy) == {"NO-GO"}


def test_a_duplicated_shard_is_no_go(shard):
    alpha, beta = shard("a", "alpha"), shard("b", "beta")
    assert decisions(alpha, beta, beta) == decisions(alpha, beta, shard("c", "beta")) == {"NO-GO"}


def test_report_on_a_merged_folder_asks_for_a_run_and_keeps_the_reports(shard, tmp_path):
    flags = ["--shard", shard("a", "alpha").folder, "--shard", shard("b", "beta").folder]
    assert hostgate("report", "--require-go", *flags, out=tmp_path / "all").code == 0
    ran = hostgate("report", out=tmp_path / "all")
    assert (ran.code, ran.report["decision"]) == (2, "GO")
    assert "plan.json" in ran.stderr


def test_nothing_is_shipped_on_partial_or_into_a_folder_in_use(shard, tmp_path):
    folder = shard("a", "alpha").folder
    assert hostgate("report", "--ship", tmp_path / "release", out=folder).code == 1
    assert not (tmp_path / "release").exists()
    assert "is not empty" in hostgate("report", "--ship", folder, out=folder).stderr


def test_different_artifacts_of_one_name_ship_under_their_hosts_names(shard):
    shards = [shard(host, host) for host in ("alpha", "beta")]
    for store in shards:
        host = store.folder.name
        (folder := store.artifacts / host / "current").mkdir(parents=True)
        (folder / "plugin.zip").write_bytes(host.encode())
        shipped = Shipped(name="plugin.zip", version="", sha256=hashlib.sha256(host.encode()).hexdigest())
        for found in records(store.plan(), artifact=shipped):
            store.write(found)
    files, problems = release_files(merge(shards), shards)
    assert not problems
    assert {name: file.read_bytes() for name, file in files.items()} == {
        "alpha-plugin.zip": b"alpha",
        "beta-plugin.zip": b"beta",
    }
