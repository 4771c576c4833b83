"""The pipeline from end to end, on a host that is added from outside the project."""

import hashlib
import shlex
import zipfile

from hostgate.system.cache import cache_root
from support import commit, git
from toy_project import TARGET, plugin


def test_a_host_from_another_package_gates_a_plugin(toy):
    ran = toy.check()
    assert (ran.code, ran.report["decision"]) == (0, "GO"), ran
    assert ran.report["commit"] == git(toy.repository, "rev-parse", "HEAD")
    assert ran.cells["lifecycle/toy/upgrade"]["notes"] == ["1.0.0 → 1.1.0"]
    assert ran.cells["lifecycle/toy/turn"]["ran_on"]["host_version"] == "1.0.0"
    shipped = (toy.out / "artifacts/toy/current/plugin.zip").read_bytes()
    assert ran.report["artifacts"]["toy"]["sha256"] == hashlib.sha256(shipped).hexdigest()
    assert git(toy.repository, "status", "--porcelain", "--ignored") == ""
    assert not list((toy.folder / "tmp").iterdir())


def test_fresh_gives_the_same_verdicts_as_shared_turns(toy):
    toy.change("""
        if (ctx.home / "ran").exists():
            raise RuntimeError("works once")
        (ctx.home / "ran").touch()
    """)
    shared = toy.check().verdicts
    assert [name for name, verdict in shared.items() if verdict != "PASS"] == ["lifecycle/toy/restart"]
    assert toy.check("--fresh").verdicts == shared


def test_a_plugin_that_fails_to_load_proves_no_absence(toy):
    toy.change("raise ImportError('no such module')")
    ran = toy.check()
    assert ran.code == 1
    assert "proves nothing" in ran.cells["lifecycle/toy/tools"]["reason"]
    assert ran.verdicts["lifecycle/toy/install"] == "PASS"
    command = shlex.split(ran.cells["lifecycle/toy/load"]["rerun"])
    assert toy.run(*command[1:], out=toy.out).verdicts == {"lifecycle/toy/load": "FAIL"}


def test_a_failed_build_is_a_fail_with_its_log_and_other_packages_go_on(toy):
    toy.change(more='build = ["echo the compiler says no; exit 7"]\n\n[hosts.hermes]\npackage = "plugin"\n')
    ran = toy.check("--only", "build", "--only", "lifecycle/toy/load")
    assert ran.code == 1
    assert "the compiler says no" in ran.cells["build/toy/default"]["reason"]
    assert ran.verdicts == {
        "build/toy/default": "FAIL",
        "lifecycle/toy/load": "NOT RUN",
        "build/hermes/default": "PASS",
    }


def test_a_build_that_cannot_reach_its_registry_is_an_error_and_no_fail(toy):
    toy.change(more='build = ["echo npm error code ECONNRESET; exit 1"]\n')
    assert toy.check("--only", "build").verdicts == {"build/toy/default": "ERROR"}


def test_a_submodule_elsewhere_is_downloaded_only_for_a_build_that_fails_without_it(toy):
    absent = (toy.folder / "absent").as_uri()
    (toy.repository / "other").mkdir()
    git(toy.repository, "update-index", "--add", "--cacheinfo", "160000", "1" * 40, "other")
    toy.change(files={".gitmodules": f'[submodule "other"]\npath = other\nurl = {absent}\n'})
    assert toy.check("--only", "build").code == 0
    toy.change(more='build = ["cat ../other/file"]\n')
    assert "submodule other" in toy.check("--only", "build").cells["build/toy/default"]["reason"]


def test_a_host_that_fails_bare_is_an_error_and_no_fail(toy):
    (broken := toy.folder / "broken.py").write_text("import sys; print('2.0'); sys.exit(sys.argv[1] != '--version')")
    broken.chmod(0o755)
    ran = toy.check("--host-path", f"toy={broken}")
    assert ran.code == 3
    assert {verdict for name, verdict in ran.verdicts.items() if name.startswith("lifecycle")} == {"ERROR"}
    assert ran.cells["lifecycle/toy/load"]["ran_on"]["host_version"] == "2.0"


def test_without_a_previous_release_the_upgrade_is_blocked_until_the_target_says_none(toy):
    git(toy.repository, "tag", "--delete", "v1.0.0")
    ran = toy.check()
    assert (ran.code, ran.verdicts["lifecycle/toy/upgrade"]) == (1, "BLOCKED")
    toy.change(more='previous = "none"\n')
    assert toy.check().report["decision"] == "GO"


def test_an_unreleased_commit_is_upgraded_to_as_a_copy_with_a_higher_version(toy):
    commit(toy.repository, plugin("pass", version="1.0.0"))
    ran = toy.check("--unreleased")
    assert (ran.code, ran.report["decision"]) == (0, "PARTIAL"), ran
    assert "1.0.0 → 1.0.1 (a copy" in ran.cells["lifecycle/toy/upgrade"]["notes"][0]
    assert toy.check("--unreleased", "--require-go", "--only", "build").code == 1


def test_upgrade_test_runs_the_upgrade_cells_between_any_two_revisions(toy):
    commit(toy.repository, plugin(version="2.0.0"))
    ran = toy.run("upgrade-test", "--from", "HEAD~1", "--to", "HEAD", out=toy.out)
    assert (ran.report["decision"], list(ran.cells)) == ("PARTIAL", ["lifecycle/toy/upgrade", "hygiene/toy/upgrade"])
    assert "1.1.0 → 2.0.0" in ran.stdout


def test_several_versions_of_one_host_are_columns_of_their_own(toy):
    toy.change(more='version = ["1.0.0", "1.0.1"]\n')
    ran = toy.check("--only", "lifecycle/*/load")
    assert ran.verdicts == {"lifecycle/toy@1.0.0/load": "PASS", "lifecycle/toy@1.0.1/load": "PASS"}


def test_reuse_holds_until_an_input_changes(toy):
    def reused(*arguments):
        ran = toy.check("--reuse", *arguments)
        assert ran.report["decision"] == "GO", ran
        return {cell["reused"] for name, cell in ran.cells.items() if name.startswith(("lifecycle", "hygiene"))}

    assert reused() == {False}
    commit(toy.repository, {"README.md": "Only the docs change."})
    assert reused() == {True}
    git(toy.repository, "tag", "v1.1.0", "HEAD~1")
    again = [name for name, cell in toy.check("--reuse").cells.items() if cell["turns"] and not cell["reused"]]
    assert again == ["lifecycle/toy/upgrade", "hygiene/toy/upgrade"]
    git(toy.repository, "tag", "--delete", "v1.1.0")
    assert reused("--host-version", "toy=1.0.1") == {False}
    toy.change("pass")
    assert reused() == {False}
    toy.change(target=TARGET.replace("hello", "hi"))
    assert reused() == {False}
    (toy.folder / "site/hostgate_toy.py").open("a").write("# another driver\n")
    assert reused() == {False}


def test_install_and_setup_commands_run_in_the_profile_and_their_result_is_compared(toy):
    install = 'install = ["mkdir -p {host_home}/plugins", "cp -R . {host_home}/plugins/{plugin_id}"]\n'
    toy.change(more=install)
    assert toy.check("--only", "lifecycle/toy/load").code == 0
    for damage, finding in (("echo >> __init__.py", "__init__.py differs"), ("chmod 777 .", "world-writable")):
        toy.change(more=f'setup = ["{damage}"]\n')
        ran = toy.check("--only", "lifecycle/toy/load")
        assert (ran.code, finding in ran.cells["lifecycle/toy/load"]["reason"]) == (1, True)


def test_a_settings_file_outside_the_throwaway_home_is_never_written(toy):
    toy.change(target=TARGET.replace("{plugin_data}", str(toy.folder)))
    assert toy.check("--only", "lifecycle/toy/load").code != 0
    assert not (toy.folder / "settings.json").exists()


def test_a_sibling_comes_from_the_same_commit_and_is_searched_for_credentials(toy):
    key = "AKIA" + "Q7RZ2MXK4NWD6TBH"
    files = {"engine/package.json": '{"name": "engine", "version": "1.0.0"}', "engine/index.js": f"const key = '{key}'"}
    toy.change(more='siblings = ["engine"]\nprevious = "none"\n', files=files)
    ran = toy.check("--only", "contracts", env={"HOSTGATE_CACHE": str(cache_root().parent)})  # which has Node
    assert "engine-1.0.0.tgz/package/index.js" in ran.cells["contracts/toy/default"]["reason"]


def test_a_missing_program_blocks_and_says_which(toy):
    toy.change(more='requires = ["no-such-program"]\n')
    cell = toy.check().cells["lifecycle/toy/load"]
    assert (cell["verdict"], "no-such-program" in cell["reason"]) == ("BLOCKED", True)


def test_the_users_keys_reach_neither_build_nor_host(toy):
    toy.change("ctx.hooks.append(lambda _: str(os.environ))", more='build = ["env > built-with"]\n')
    ran = toy.check("--only", "lifecycle/toy/turn", env={"OPENAI_API_KEY": "sk-real", "ANYTHING": "sk-real"})
    assert "TOY_MODEL" in ran.cells["lifecycle/toy/turn"]["turns"][-1]["injected"]
    assert "sk-real" not in str(ran.report)
    built_with = zipfile.ZipFile(toy.out / "artifacts/toy/current/plugin.zip").read("built-with")
    assert b"PATH=" in built_with
    assert b"sk-real" not in built_with
