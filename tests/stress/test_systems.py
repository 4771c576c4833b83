"""Systems that differ from a root user on Linux with namespaces."""

import shutil
import socket

import pytest

from stressing import needs_namespaces


@pytest.fixture
def no_namespaces(toy):
    (programs := toy.folder / "bin").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    return {"PATH": str(programs)}


def test_without_namespaces_the_proxy_stands_in_and_the_report_says_so(toy, no_namespaces):
    ran = toy.check(env=no_namespaces)
    assert ran.report["decision"] == "GO", ran
    assert ran.cells["lifecycle/toy/turn"]["ran_on"]["isolation"] == "refusing proxy"


@needs_namespaces
def test_a_taken_port_blocks_only_where_ports_are_shared(toy, no_namespaces):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        reach = f"import socket; assert socket.socket().connect_ex(('127.0.0.1', {port}))"
        toy.change(reach, more=f"ports = [{port}]\n")
        assert toy.check(env=no_namespaces).verdicts["lifecycle/toy/load"] == "BLOCKED"
        assert toy.check("--only", "lifecycle/toy/load").code == 0


@needs_namespaces
def test_a_user_who_is_not_root_with_a_plugin_that_makes_folders_read_only(toy):
    toy.change("os.makedirs(ctx.home / 'a/b', exist_ok=True); os.chmod(ctx.home / 'a', 0o500)")
    ran = toy.run("release-check", out=toy.out, prefix=["unshare", "--map-user=1000", "--map-group=1000"])
    assert ran.report["decision"] == "GO", ran
    assert ran.cells["lifecycle/toy/turn"]["ran_on"]["isolation"] == "network namespace"
    assert not list((toy.folder / "tmp").iterdir())


def test_the_throwaway_home_lies_outside_the_users_home_and_has_a_space(toy):
    toy.change("ctx.hooks.append(lambda _: os.getcwd())")
    ran = toy.check("--only", "lifecycle/toy/turn", env={"HOME": str(toy.folder)})
    workspace = ran.cells["lifecycle/toy/turn"]["turns"][-1]["injected"]
    assert " " in workspace
    assert not workspace.startswith(str(toy.folder))
