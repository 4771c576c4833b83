"""The launcher of Node hosts, on a small script that stands for one."""

import pytest

from hostgate.core.host import Installation
from hostgate.system import toolchain
from hostgate.system.profile import Profile
from hostgate.system.sandbox import base_environment
from hostgate_hosts.node_hosts import launch

pytestmark = pytest.mark.host  # it may download Node

HOST = """#!/usr/bin/env node
import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { word } from './plugin.mjs'
const [code] = await once(new Worker('0', { eval: true, execArgv: process.execArgv }), 'exit')
console.log(word(), code, import.meta.main, ...process.argv.slice(2))
process.exitCode = Number(process.env.CODE ?? 0)
"""


@pytest.fixture
def profile(tmp_path):
    (script := tmp_path / "host.mjs").write_text(HOST)
    installation = Installation(executable=script, prefix=tmp_path, version="1", programs=toolchain.node().programs)
    profile = Profile(tmp_path / "root", installation, "", "", 60, tmp_path / "speed")
    profile.env = base_environment(profile.home)
    profile.workspace.mkdir()
    return profile


def run(profile, word, **env):
    plugin = f"console.log('loaded')\nexport function word() {{ return '{word}' }}\n"
    (profile.installation.prefix / "plugin.mjs").write_text(plugin)
    return profile.run([*launch.command(profile), "--flag"], env=env)


def test_the_cache_is_filled_without_running_a_module_twice_and_never_serves_old_code(profile):
    assert run(profile, "old").check().output == "loaded\nold 0 true --flag"
    again = run(profile, "old", NODE_DEBUG_NATIVE="COMPILE_CACHE")
    assert any("plugin.mjs was accepted" in line for line in again.stderr.splitlines()), again
    assert run(profile, "new").check().output == "loaded\nnew 0 true --flag"


def test_a_run_that_fails_keeps_its_exit_code_and_fills_nothing(profile):
    assert run(profile, "old", CODE="3").code == 3
    assert not profile.speed.exists()


def test_a_fresh_run_and_a_wrapper_start_the_host_as_it_is(profile):
    executable = profile.installation.executable
    speed, profile.speed = profile.speed, None
    assert launch.command(profile) == [executable]
    profile.speed = speed
    executable.write_text("#!/bin/sh\n")
    assert launch.command(profile) == [executable]
