"""One routine for every driver, with the real host."""

import re
import shutil
from pathlib import Path

import pytest

from hostgate.api.registry import HOSTS
from hostgate.system.cache import cache_root
from hostgate_corpus.samples import write_sample
from support import commit, hostgate

DECOY = "DECOY-FROM-THE-USERS-HOME"
DECOY_FILES = (
    *("AGENTS.md", "CLAUDE.md", "CODEBUDDY.md", ".claude/CLAUDE.md", ".codex/AGENTS.md", ".hermes/SOUL.md"),
    *(".openclaw/workspace/AGENTS.md", ".raven/workspace/AGENTS.md", ".dsh/AGENTS.md", ".config/opencode/AGENTS.md"),
    *(".claude/settings.json", ".codex/config.toml", ".hermes/config.yaml", ".openclaw/openclaw.json"),
    *(".raven/config.json", ".workbuddy-ai/settings.json", ".config/opencode/opencode.json"),
)

pytestmark = [pytest.mark.host, pytest.mark.parametrize("host", HOSTS.names())]


def conform(host, tmp_path, prefix=()):
    if host == "raven" and not shutil.which("raven"):
        pytest.skip("Raven is on no registry; put `raven` on PATH to test its driver")
    home = tmp_path / "home"
    for name in DECOY_FILES:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(DECOY)
    (home / "tmp").mkdir()
    write_sample(sample := tmp_path / "sample")
    target = (sample / "hostgate.toml").read_text() + '\n[tests]\nfiles = ["conformance.py"]\n'
    commit(sample, {"hostgate.toml": target, "conformance.py": Path(__file__).with_name("conformance.py").read_text()})
    env = {"HOME": str(home), "TMPDIR": str(home / "tmp"), "HOSTGATE_CACHE": str(cache_root().parent)}
    # With one job the worker starts after the downloads, which the traced test relies on.
    flags = ("--repo", sample, "--host", host, "--only", "conformance", "--jobs", "1")
    ran = hostgate("release-check", *flags, out=tmp_path / "out", env=env, prefix=prefix)
    assert ran.verdicts == {f"conformance/{host}/test_driver": "PASS"}, ran
    files = {path.relative_to(home).as_posix(): path.read_text() for path in home.rglob("*") if path.is_file()}
    assert files == dict.fromkeys(DECOY_FILES, DECOY)
    requests = [path.read_text() for path in (tmp_path / "out/evidence").rglob("*.json")]
    assert requests
    assert not any(DECOY in request for request in requests)


def test_the_driver_conforms_and_never_touches_the_users_home(host, tmp_path):
    conform(host, tmp_path)


@pytest.mark.slow
def test_a_traced_run_connects_to_loopback_alone(host, tmp_path):
    trace = tmp_path / "trace"
    strace = ["strace", "-f", "--seccomp-bpf", "--status=successful,failed", "--trace=connect,execve", "-o", trace]
    conform(host, tmp_path, strace)
    in_worker = trace.read_text().partition("hostgate.run.worker")[2]  # downloads come before it
    connects = [line for line in in_worker.splitlines() if " connect(" in line and "AF_INET" in line]
    outside = [line for line in connects if not re.search(r'"(127\.[\d.]+|::1|::ffff:127\.[\d.]+)"', line)]
    assert len(connects) > len(outside)
    assert [line for line in outside if not re.search("ENETUNREACH|EADDRNOTAVAIL", line)] == []
