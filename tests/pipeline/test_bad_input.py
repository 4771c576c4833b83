"""Bad input exits 2 and names its cause and fix, before anything is downloaded."""

import pytest

from toy_project import TARGET


def refused(toy, ran, *words):
    assert ran.code == 2, ran
    assert all(word in ran.stderr for word in words), ran
    assert "Traceback" not in ran.stderr
    assert not (toy.folder / "cache/hostgate/hosts").exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--ref", "v9"], ["Unknown revision 'v9'", "Name a commit"]),
        (["--host", "toi"], ["Unknown host 'toi'", "Did you mean 'toy'"]),
        (["--host", "codex"], ["no [hosts.codex] table"]),
        (["--only", "lifecicle"], ["selects no cell", "Did you mean 'lifecycle'"]),
        (["--jobs", "many"], ["--jobs takes a whole number"]),
        (["--frehs"], ["--frehs", "Did you mean '--fresh'"]),
        (["--host-version", "toy=../x"], ["not a host version"]),
        (["--host-path", "toy=/no/such"], ["not an executable"]),
        (["--target", "absent.toml"], ["absent.toml", "hostgate init"]),
        (["--repo", "absent"], ["neither a folder nor a git URL"]),
        (["--live"], ["HOSTGATE_LIVE_URL"]),
    ],
)
def test_a_bad_flag(toy, arguments, words):
    refused(toy, toy.check(*arguments), *words)


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("[plugin", ["not valid TOML"]),
        (TARGET + "biuld = []", ["unknown key 'hosts.toy.biuld'", "Did you mean 'build'"]),
        (TARGET.replace("package", "pakage"), ["'hosts.toy.package' is missing", "pakage"]),
        (TARGET.replace('id = "greeter"', 'id = "g"\nsuits = []'), ["plugin.suits", "Did you mean 'suites'"]),
        (TARGET.replace('id = "greeter"', 'id = "g"\nsuites = ["retreival"]'), ["Did you mean 'retrieval'"]),
        (TARGET.replace("hosts.toy", "hosts.hermez"), ["Unknown host 'hermez'", "hermes"]),
        (TARGET.replace("{plugin_data}", "{plugin_dta}"), ["{plugin_dta}", "Did you mean 'plugin_data'"]),
        (TARGET.replace('"plugin"', '"../plugin"'), ["inside the repository"]),
        (TARGET + 'build = "make"', ["hosts.toy.build", "list"]),
        (TARGET + "[lifecycle]\ntool = []", ["lifecycle.tool", "Did you mean 'tools'"]),
        (TARGET + '[[waive]]\ncells = "*"\nverdict = "ERROR"\nreason = "x"', ["waive.0.verdict"]),
        (TARGET + '[[waive]]\ncells = "*"\nverdict = "FAIL"\nreason = "x"', ["names one `condition`"]),
        (TARGET + "#" * (1 << 20), ["larger than 1 MiB"]),
    ],
    ids=range(13),
)
def test_a_bad_target_file(toy, target, words):
    (toy.repository / "hostgate.toml").write_text(target)
    refused(toy, toy.check(), *words)


def test_the_installed_command_never_falls_back_to_the_sample(toy):
    (toy.repository / "hostgate.toml").unlink()
    refused(toy, toy.check(), "hostgate init")


def test_a_target_file_as_windows_saves_it_gives_the_same_plan(toy):
    clean = toy.run("plan", "--json").stdout
    text = "\ufeff# Grüße, 世界\n" + TARGET.replace('"plugin"', "'.\\plugin\\'")
    (toy.repository / "hostgate.toml").write_bytes(text.replace("\n", "\r\n").encode())
    assert "lifecycle/toy/load" in clean
    assert toy.run("plan", "--json").stdout == clean


def test_the_users_files_in_the_output_folder_survive(toy):
    (toy.out / "artifacts").mkdir(parents=True)
    (mine := toy.out / "artifacts/mine.txt").write_text("mine")
    refused(toy, toy.check(), "did not write", "--out")
    mine = mine.rename(toy.out / "mine.txt")
    (toy.out / "artifacts").rmdir()
    assert [toy.check("--only", "build").code for _ in range(2)] == [0, 0]
    assert mine.read_text() == "mine"
    assert not (toy.out / ".gitignore").exists()


def test_sample_refuses_a_folder_with_files_in_it(toy):
    refused(toy, toy.run("sample", toy.repository), "not empty")
    assert (toy.repository / "hostgate.toml").read_text() == TARGET
    refused(toy, toy.run("sample", toy.folder / "new", "--fault", "both-chanels"), "12-both-channels")
