"""doctor, repair, clean, turn and manual."""

import json

import pytest

from toy_project import RETRIEVAL_TARGET

LOAD = ("--only", "lifecycle/toy/load")


@pytest.mark.parametrize(
    ("damage", "finding"),
    [(lambda file: file.write_text("edited"), "was changed"), (lambda file: file.chmod(0o777), "world-writable")],
    ids=["edited", "writable"],
)
def test_no_result_comes_from_a_drifted_host_until_it_is_repaired(toy, damage, finding):
    assert toy.check(*LOAD).code == 0
    damage(next((toy.folder / "cache").rglob("toy_host.py")))
    doctor = toy.run("doctor")
    assert (doctor.code, finding in doctor.stdout, "Isolation: " in doctor.stdout) == (1, True, True), doctor
    ran = toy.check(*LOAD)
    assert (ran.code, "hostgate repair" in ran.cells["lifecycle/toy/load"]["reason"]) == (3, True)
    assert "Installed toy 1.0.0" in toy.run("repair").stdout
    assert toy.run("doctor").code == 0


def test_doctor_checks_the_installed_plugin(toy):
    assert toy.run("doctor", "toy").code == 0
    toy.change(more='setup = ["chmod 777 __init__.py"]\n')
    doctor = toy.run("doctor", "toy")
    assert (doctor.code, "__init__.py is world-writable" in doctor.stdout) == (1, True)


def test_clean_frees_hostgates_own_folders_alone(toy):
    toy.check(*LOAD)
    (mine := toy.folder / "cache/hosts").write_text("mine")
    assert "hosts" in toy.run("clean", "--dry-run").stdout
    assert list((toy.folder / "cache").rglob("toy_host.py"))
    assert "freed" in toy.run("clean").stdout
    assert not list((toy.folder / "cache").rglob("toy_host.py"))
    assert mine.read_text() == "mine"


def test_turn_shows_what_the_plugin_changed(toy):
    toy.change("ctx.hooks.append(lambda _: os.environ['WORD']); print('plugin is up', file=sys.stderr)")
    call = ("--call", "greet", "--arguments", '{"name": "Ann"}')
    ran = toy.run("turn", "--host", "toy", "Hi", "--env", "WORD=\x1b[31m::error::boo", *call)
    assert ran.code == 0, ran
    for shown in ("greet: Greets.", "Hello, Ann!", "boo", "plugin is up"):
        assert shown in ran.stdout
    assert not any(hidden in ran.stdout for hidden in ("shell", "\x1b", "::error"))


def test_manual_answers_count_for_the_bytes_that_were_checked(toy):
    def manual_cells():
        return toy.check("--only", "manual").cells

    toy.change(target=RETRIEVAL_TARGET)
    assert "manual" not in toy.run("plan").stdout
    toy.change(target=RETRIEVAL_TARGET + "require_manual = true\n")
    assert {cell["verdict"] for cell in manual_cells().values()} == {"NOT RUN"}
    answers = "5.3\n" + "y\n" * 6 + "y\nwhat?\nn\nNothing came\ny\ny\n"
    assert toy.run("manual", "toy", out=toy.out, stdin=answers).code == 1
    settings = json.loads(next(toy.out.glob("manual/*/auto.json")).read_bytes())
    assert settings["mode"] == "auto"
    assert (toy.out / settings["corpus"] / "pdf-tables/SKILL.md").exists()
    cells = manual_cells()
    assert [(cell["verdict"], cell["ran_on"]["manual"]) for cell in cells.values()] == [("PASS", True), ("FAIL", True)]
    assert "Nothing came" in cells["manual/toy/auto"]["reason"]
    toy.run("manual", "toy", out=toy.out, stdin="5.3\ns\n" + "y\n" * 9)
    assert manual_cells()["manual/toy/on_demand"]["verdict"] == "NOT RUN"
    toy.change("pass", target=RETRIEVAL_TARGET)
    assert all("other bytes" in cell["reason"] for cell in manual_cells().values())
