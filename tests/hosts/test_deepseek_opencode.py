"""The drivers and the sample's adapters, on the real hosts, with a plugin that has a dependency and a sibling."""

import json
from pathlib import Path

import pytest

from support import commit, hostgate

pytestmark = pytest.mark.host

ENGINE = """
import { writeFileSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'
import ms from 'ms'
import sibling from '@hostgate-sample/sibling'

export function createEngine({ dataDir, log }) {
  log('the probe starts')
  const parameters = { type: 'object', properties: { query: { type: 'string' } } }
  const tool = (name, run) => ({ name, description: name, parameters, run })
  return {
    tools: [tool('minute', () => `${ms('1m')} ${sibling}`), tool('boom', () => { throw new Error('no luck') })],
    async onTurnEnd(ended) {
      await setTimeout(300)
      writeFileSync(`${dataDir}/ended.json`, JSON.stringify(ended))
    },
  }
}
"""
TARGET = """
[plugin]
id = "skillsearch"
previous = "none"

[tests]
files = ["cases.py"]

[hosts.{host}]
package = "plugin-{host}"
build = ["npm run build"]
siblings = ["sibling"]
"""


def manifest(sample, host, **changes):
    """The package's manifest with these keys replaced, as `commit` takes it. None removes a key."""
    name = f"plugin-{host}/package.json"
    changed = json.loads((sample / name).read_bytes()) | changes
    return {name: json.dumps({key: value for key, value in changed.items() if value is not None})}


def assert_passes(sample, host, out, *globs, cells):
    only = [argument for glob in globs for argument in ("--only", glob)]
    ran = hostgate("release-check", "--repo", sample, "--host", host, "--jobs", 1, *only, out=out)
    assert {name: cell["reason"] for name, cell in ran.cells.items() if cell["verdict"] != "PASS"} == {}
    assert len(ran.cells) == cells


def probe(sample, host):
    sibling = {"name": "@hostgate-sample/sibling", "version": "1.0.0", "type": "module", "main": "index.js"}
    files = {
        "engine/engine.mjs": ENGINE,
        "sibling/package.json": json.dumps(sibling),
        "sibling/index.js": "export default 'from the sibling'",
        "hostgate.toml": TARGET.format(host=host),
        "cases.py": Path(__file__).with_name("in_process_cases.py").read_text(encoding="utf-8"),
    }
    commit(sample, files | manifest(sample, host, dependencies={"ms": "2.1.3", sibling["name"]: "^1.0.0"}))


@pytest.mark.parametrize("host", ["deepseek", "opencode"])
def test_turns_are_forwarded_and_an_import_error_is_seen(sample, tmp_path, host):
    probe(sample, host)
    assert_passes(sample, host, tmp_path / "out", "cases/*/*conversation*", "cases/*/*import_error*", cells=2)


@pytest.mark.slow
@pytest.mark.parametrize("host", ["deepseek", "opencode"])
def test_every_way_of_not_loading_and_of_failing_to_connect_is_seen(sample, tmp_path, host):
    probe(sample, host)
    assert_passes(sample, host, tmp_path / "out", "cases/*", cells=6)


@pytest.mark.slow
def test_deepseek_loads_configures_and_removes_a_package_that_is_no_bundle(sample, tmp_path):
    commit(sample, manifest(sample, "deepseek", dsh=None))
    assert_passes(sample, "deepseek", tmp_path / "out", "P1/*", "lifecycle/*/uninstall", cells=3)


@pytest.mark.slow
@pytest.mark.parametrize("declared", [True, False])
def test_opencode_lends_its_sdk_only_to_a_plugin_that_declares_it(sample, tmp_path, declared):
    entry = "plugin-opencode/index.mjs"
    code = {entry: "import '@opencode-ai/plugin'\n" + (sample / entry).read_text(encoding="utf-8")}
    peers = {"@opencode-ai/plugin": "1.19.6"} if declared else None
    commit(sample, code | manifest(sample, "opencode", peerDependencies=peers))
    only = ["--host", "opencode", "--only", "lifecycle/*/load"]
    ran = hostgate("release-check", "--repo", sample, *only, out=tmp_path / "out")
    (cell,) = ran.cells.values()
    assert cell["verdict"] == ("PASS" if declared else "FAIL"), cell["reason"]
    assert declared or "@opencode-ai/plugin" in cell["reason"]
