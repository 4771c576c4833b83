"""Plugins and archives that misbehave."""

import io
import os
import stat
import tarfile
import zipfile

import psutil
import pytest

from hostgate.system import archive

TURN = ("--only", "lifecycle/toy/turn")


def test_a_plugin_that_hangs_fails_at_the_deadline(toy):
    toy.change("time.sleep(600)", more="timeout = 5\n")
    ran = toy.check(*TURN)
    assert (ran.code, "Ended after 5 s" in ran.cells["lifecycle/toy/turn"]["reason"]) == (1, True)


def test_a_process_that_detaches_and_hides_is_found_and_ended(toy):
    toy.change(f"""
        child = subprocess.Popen(["/bin/sleep", "611"], env={{}}, start_new_session=True)
        open({str(toy.folder / "pid")!r}, "w").write(str(child.pid))
    """)
    ran = toy.check("--only", "hygiene/toy/default")
    assert "sleep 611" in ran.cells["hygiene/toy/default"]["reason"]
    assert not psutil.pid_exists(int((toy.folder / "pid").read_text()))


def test_a_flood_is_cut_off(toy):
    toy.change("while True: os.write(1, b'x' * 1_000_000)")
    ran = toy.check(*TURN)
    assert (ran.code, "256 MiB" in ran.cells["lifecycle/toy/turn"]["reason"]) == (1, True)
    assert (toy.out / "report.json").stat().st_size < 100_000


def test_bytes_that_are_not_utf_8_stay_readable_everywhere(toy):
    toy.change(r"os.write(2, b'\xff\xfe\x00\n'); ctx.hooks.append(lambda _: 'odd \udcff \x00 \uffff')")
    ran = toy.check()
    assert ran.report["decision"] == "GO", ran
    assert ran.cells["lifecycle/toy/turn"]["turns"][-1]["injected"] == r"odd \udcff \x00 \uffff"


def tar_of(path, *members):
    with tarfile.open(path, "w") as tar:
        for name, link, kind in members:
            info = tarfile.TarInfo(name)
            info.linkname, info.type = link, kind
            tar.addfile(info, io.BytesIO())
    return path


@pytest.mark.parametrize(
    "members",
    [
        [("../escaped", "", tarfile.REGTYPE)],
        [("link", "..", tarfile.SYMTYPE), ("link/escaped", "", tarfile.REGTYPE)],
        [("a/b", "..", tarfile.SYMTYPE), ("c", "a/b/..", tarfile.SYMTYPE)],
        [("a", "..", tarfile.SYMTYPE), ("a/escaped", "x", tarfile.SYMTYPE)],
        [("hard", "../outside", tarfile.LNKTYPE)],
    ],
)
def test_paths_and_links_that_leave_the_folder_are_refused(tmp_path, members):
    with pytest.raises(archive.ArchiveError):
        archive.unpack(tar_of(tmp_path / "a.tar", *members), tmp_path / "in")
    assert not os.path.lexists(tmp_path / "escaped")


def test_a_zip_is_held_to_the_same_rules_and_to_the_limits(tmp_path, monkeypatch):
    link = zipfile.ZipInfo("link")
    link.external_attr = stat.S_IFLNK << 16
    monkeypatch.setattr(archive, "MAX_BYTES", 1000)
    for at, (name, content, why) in enumerate(
        [("../x", "", "leaves"), (link, "../..", "leaves"), ("a", "0" * 1001, "limit")]
    ):
        with zipfile.ZipFile(tmp_path / "a.zip", "w") as packed:
            packed.writestr(name, content)
        with pytest.raises(archive.ArchiveError, match=why):
            archive.unpack(tmp_path / "a.zip", tmp_path / f"in{at}")


def test_a_link_out_of_the_repository_is_never_packed(toy):
    (toy.folder / "private").write_text("private")
    (toy.repository / "plugin/link").symlink_to(toy.folder / "private")
    toy.change()
    assert "leaves the repository" in toy.check("--only", "build").cells["build/toy/default"]["reason"]
