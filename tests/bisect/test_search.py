"""The search, on real git and with a fake judge."""

import math
from collections import Counter

import pytest
from benchmarks.history import write_history
from hypothesis import given
from hypothesis import strategies as st

from hostgate.builder.source import Source
from hostgate.cli.bisect.ranges import Commits, Versions
from hostgate.cli.bisect.search import NoAnswerError, Purpose, Search
from hostgate.cli.bisect.trial import Mark, Reading, Trial
from hostgate.core.errors import InputError, MachineError
from support import commit, git

GOOD, BAD, SKIP = Mark.GOOD, Mark.BAD, Mark.SKIP


class FakeJudge:
    """`read(subject, nth time)` gives a mark, a reading, or readings by cell."""

    def __init__(self, read):
        self.read, self.asked, self.times = read, [], Counter()

    def __call__(self, subjects, cells, purpose):
        trials = []
        for subject in subjects:
            self.asked.append((subject, purpose, tuple(cells)))
            self.times[subject] += 1
            found = self.read(subject, self.times[subject])
            found = found if isinstance(found, dict) else {"cell": found}
            readings = {name: r if isinstance(r, Reading) else Reading(r, str(r)) for name, r in found.items()}
            trials.append(Trial(subject, readings).only(cells))
        return trials

    def subjects(self, purpose):
        return [subject for subject, why, _ in self.asked if why is purpose]


@pytest.fixture
def repository(tmp_path):
    git(tmp_path, "init", "--quiet", "--initial-branch=main", "repository")
    return tmp_path / "repository"


@pytest.fixture
def line(repository):
    return [commit(repository, {}, f"Number {number}") for number in range(10)]


@pytest.fixture
def search(tmp_path):
    def run(repository, good, bad, judge, cells=("cell",)):
        with Source(str(repository), tmp_path) as source:
            return Search(Commits(source, good, bad, tmp_path / "clone"), judge, cells, print).run()

    return run


def bad_from(line, first, skipped=()):
    return lambda subject, _=0: (
        SKIP if line.index(subject) in skipped else BAD if line.index(subject) >= first else GOOD
    )


@pytest.mark.parametrize("first", [1, 4, 9])
def test_the_ends_come_first_and_the_answer_is_confirmed_last(search, repository, line, first):
    judge = FakeJudge(bad_from(line, first))
    answer = search(repository, line[0], line[9], judge)
    assert answer.culprit.subject == line[first]
    assert [(subject, why) for subject, why, _ in (*judge.asked[:2], *judge.asked[-2:])] == [
        (line[0], Purpose.END),
        (line[9], Purpose.END),
        (line[first], Purpose.CONFIRM),
        (line[first - 1], Purpose.CONFIRM),
    ]


def test_neighbouring_ends_need_no_step(search, repository, line):
    judge = FakeJudge(bad_from(line, 4))
    assert search(repository, line[3], line[4], judge).culprit.subject == line[4]
    assert not judge.subjects(Purpose.STEP)


@pytest.mark.parametrize("at", [133, 46], ids=["side branch", "main line"])
def test_200_commits_take_four_runs_more_than_git_alone(search, tmp_path, at):
    history = write_history(tmp_path / "plugin", "12-both-channels", at=at)
    folder = history.folder
    assert git(folder, "rev-list", "--count", f"{history.good}..") == "200"

    def read(subject, _):
        if "half-finished" in git(folder, "show", f"{subject}:scripts/build.mjs"):
            return SKIP
        return BAD if "[tool], onPrompt" in git(folder, "show", f"{subject}:engine/engine.mjs") else GOOD

    judge = FakeJudge(read)
    assert search(folder, history.good, history.bad, judge).culprit.subject == history.culprit
    git(folder, "bisect", "start", history.bad, history.good)
    step = "grep -q half-finished scripts/build.mjs && exit 125; ! grep -qF '[tool], onPrompt' engine/engine.mjs"
    steps = git(folder, "bisect", "run", "sh", "-c", step).count("running")
    assert len(judge.asked) == steps + 4


@pytest.fixture
def merged(repository):
    base = commit(repository, {}, "Base")
    main = commit(repository, {"main": ""}, "Main")
    git(repository, "checkout", "--quiet", "-b", "side", base)
    side = commit(repository, {"side": ""}, "Side")
    git(repository, "checkout", "--quiet", "main")
    git(repository, "merge", "--quiet", "--no-edit", "side")
    return base, main, side, git(repository, "rev-parse", "HEAD")


def test_a_merge_is_named_within_four_runs_once_both_its_parents_have_passed(search, repository, merged):
    base, main, side, merge = merged
    judge = FakeJudge(lambda subject, _: BAD if subject == merge else GOOD)
    answer = search(repository, base, merge, judge)
    assert [trial.subject for trial in (answer.culprit, *answer.parents)] == [merge, main, side]
    assert set(judge.subjects(Purpose.STEP)) == {main, side}
    assert judge.subjects(Purpose.CONFIRM) == [merge, main]


def test_a_spared_run_goes_to_the_side_of_a_merge_that_passed_by_luck(search, repository, merged):
    base, _, side, merge = merged

    def read(subject, nth):
        failing = subject == merge or (subject, nth) == (side, 2)
        return Reading(BAD if failing else GOOD, reused=(subject, nth) == (side, 1))

    with pytest.raises(NoAnswerError, match="flaky"):
        search(repository, base, merge, FakeJudge(read))


def test_a_side_of_a_merge_that_the_search_never_ran_is_confirmed_first(search, repository, merged):
    base, _, side, merge = merged
    git(repository, "checkout", "--quiet", "side")
    later = [commit(repository, {}, f"Later {number}") for number in range(4)]
    git(repository, "checkout", "--quiet", "main")
    git(repository, "merge", "--quiet", "--no-edit", "side")
    tip = git(repository, "rev-parse", "HEAD")
    judge = FakeJudge(lambda subject, _: BAD if subject in (merge, tip) else GOOD)
    assert search(repository, base, tip, judge).culprit.subject == merge
    assert set(later) & set(judge.subjects(Purpose.STEP)) and side not in judge.subjects(Purpose.STEP)
    assert judge.subjects(Purpose.CONFIRM) == [merge, side]


def test_a_good_end_on_another_branch_works(search, repository, merged):
    _, main, side, _ = merged
    later = commit(repository, {}, "Later")
    git(repository, "checkout", "--quiet", "side")
    tip = commit(repository, {}, "Tip")
    judge = FakeJudge(lambda subject, _: GOOD if subject in (merged[0], side, tip) else BAD)
    assert search(repository, tip, later, judge).culprit.subject == main


def test_a_fault_older_than_the_fork_blames_no_commit_after_it(search, repository, merged):
    base, _, side, _ = merged
    git(repository, "checkout", "--quiet", merged[1])
    tip = commit(repository, {}, "Tip")
    with pytest.raises(NoAnswerError, match=f"already fail at {base[:12]}"):
        search(repository, side, tip, FakeJudge(lambda subject, _: GOOD if subject == side else BAD))


def test_a_parent_that_was_only_inferred_to_be_good_is_checked(search, repository, merged):
    base, main, side, _ = merged
    with pytest.raises(NoAnswerError, match=f"not confirmed: {base[:12]} Base is bad"):
        search(repository, side, main, FakeJudge(lambda subject, _: GOOD if subject == side else BAD))


def test_skips_away_from_the_fault_do_not_matter(search, repository, line):
    assert search(repository, line[0], line[9], FakeJudge(bad_from(line, 8, {3, 4, 5}))).culprit.subject == line[8]


def test_skips_that_hide_the_answer_give_the_range(search, repository, line):
    with pytest.raises(NoAnswerError, match="hide the answer") as raised:
        search(repository, line[0], line[9], FakeJudge(bad_from(line, 5, {4, 5})))
    assert [number for number, sha in enumerate(line) if sha[:12] in str(raised.value)] == [4, 5, 6]


@pytest.mark.parametrize("lie", [BAD, GOOD], ids=["a false failure", "a false pass"])
def test_a_cell_that_lies_once_is_reported_as_flaky(search, repository, line, lie):
    truth = bad_from(line, 8 if lie is BAD else 2)

    def read(subject, _):
        first_step = len(judge.asked) == 3
        return lie if first_step else truth(subject)

    judge = FakeJudge(read)
    with pytest.raises(NoAnswerError, match="cell is flaky"):
        search(repository, line[0], line[9], judge)


def test_ends_that_differ_on_the_same_inputs_are_flaky_at_once(search, repository, line):
    judge = FakeJudge(lambda subject, _: Reading(bad_from(line, 5)(subject), inputs="one artifact"))
    with pytest.raises(NoAnswerError, match="flaky"):
        search(repository, line[0], line[9], judge)
    assert len(judge.asked) == 2


def test_a_confirmation_that_breaks_down_names_no_commit(search, repository, line):
    judge = FakeJudge(lambda subject, nth: SKIP if nth == 2 else bad_from(line, 5)(subject))
    with pytest.raises(NoAnswerError, match="not confirmed"):
        search(repository, line[0], line[9], judge)


@pytest.mark.parametrize(
    ("good", "bad", "error", "says"),
    [
        (GOOD, GOOD, InputError, "--bad is not bad"),
        (BAD, BAD, InputError, "--good is not good"),
        (SKIP, BAD, InputError, "--good cannot be judged"),
        ({}, BAD, InputError, "none of the chosen cells"),
        (GOOD, SKIP, InputError, "--bad cannot be judged"),
        (GOOD, Reading(SKIP, "no host", error=True), MachineError, "no host"),
    ],
)
def test_wrong_ends_stop_the_search(search, repository, line, good, bad, error, says):
    judge = FakeJudge(lambda subject, _: good if subject == line[0] else bad)
    with pytest.raises(error, match=says):
        search(repository, line[0], line[9], judge)
    assert len(judge.asked) == 2


def test_ends_that_make_no_range_are_refused_before_any_run(search, repository, line):
    git(repository, "checkout", "--quiet", "--orphan", "other")
    stranger = commit(repository, {}, "Unrelated")
    for good, bad, says in [(line[5], line[2], "swapped"), (line[2], line[2], "both"), (stranger, line[2], "common")]:
        with pytest.raises(InputError, match=says):
            search(repository, good, bad, None)


def test_only_cells_that_broke_between_the_ends_are_searched(search, repository, line):
    def read(subject, _):
        passing_fault = BAD if 0 < line.index(subject) < 6 else GOOD
        return {"sought": bad_from(line, 7)(subject), "healed": passing_fault, "old": BAD, "blocked": SKIP}

    judge = FakeJudge(read)
    assert search(repository, line[0], line[9], judge, list(read(line[0], 0))).culprit.subject == line[7]
    assert {cells for _, why, cells in judge.asked if why is not Purpose.END} == {("sought",)}


@given(st.integers(1, 40), st.sets(st.integers(1, 39), max_size=12))
def test_a_search_over_versions_names_the_right_one_or_none(first, skipped):
    ordered = [f"1.{minor}.0" for minor in range(41)]
    judge = FakeJudge(bad_from(ordered, first, skipped))
    search = Search(Versions("host", [*sorted(ordered), "2.0.0-beta.1"], "1.0.0", "latest"), judge, ["cell"], str)
    if skipped & {first, first - 1}:
        with pytest.raises(NoAnswerError, match=f"host {ordered[first]} "):
            search.run()
    else:
        assert search.run().culprit.subject == ordered[first]
        assert len(judge.asked) <= math.ceil(math.log2(40)) + len(skipped) + 4


@pytest.mark.parametrize(("good", "bad", "says"), [("1.0.1", "1.1.0", "no published"), ("1.1.0", "1.0.0", "earlier")])
def test_wrong_versions_are_refused(good, bad, says):
    with pytest.raises(InputError, match=says):
        Versions("host", ["1.0.0", "1.1.0"], good, bad)
