"""The real package managers, with a registry that fails or none at all."""

import os

import pytest

from hostgate.recorder.serving import Servers
from hostgate.system import toolchain
from hostgate.system.sandbox import isolation
from stressing import needs_namespaces
from support import hostgate


@pytest.mark.host
@needs_namespaces
def test_a_warm_cache_needs_no_network(sample, tmp_path):
    only = ("--only", "build/raven", "--only", "P1/deepseek/auto", "--only", "P1/hermes/auto")
    for prefix in ((), isolation().prefix):
        ran = hostgate("release-check", "--repo", sample, *only, out=tmp_path / "out", prefix=prefix)
        assert ran.code == 0, ran


@pytest.mark.host
def test_a_registry_that_breaks_off_is_an_error_and_leaves_no_entry(sample, tmp_path):
    async def break_off(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\nhalf")
        writer.close()

    node = toolchain.node().programs["node"].parent
    (tmp_path / ".npmrc").write_text("fetch-retries=0\n")
    with Servers() as servers:
        env = {"HOSTGATE_CACHE": str(tmp_path), "HOME": str(tmp_path), "PATH": f"{node}:{os.environ['PATH']}"}
        env["npm_config_registry"] = servers.listen(break_off)
        ran = hostgate("release-check", "--repo", sample, "--only", "P1/openclaw-1/auto", out=tmp_path / "out", env=env)
    assert (ran.code, "npm ci" in ran.cells["P1/openclaw-1/auto"]["reason"]) == (3, True), ran
    assert [path.name for path in (tmp_path / "hostgate/hosts").iterdir() if path.suffix != ".lock"] == []
