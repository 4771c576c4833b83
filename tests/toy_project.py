"""A plugin repository for the fake host, whose turns take milliseconds."""

import shutil
import textwrap

from support import ROOT, commit, git, hostgate

TARGET = """\
[plugin]
id = "greeter"

[hosts.toy]
package = "plugin"
config_file = "{plugin_data}/settings.json"
config = { greeting = "hello" }
"""
RETRIEVAL_TARGET = """\
[plugin]
id = "greeter"
suites = ["retrieval"]

[retrieval]
tool = "greet"

[hosts.toy]
package = "plugin"
config_file = "{plugin_data}/settings.json"
config = { mode = "{mode}", corpus = "{corpus}", key = "{catalogue_key}" }
"""


def plugin(body="", version="1.1.0"):
    """The files of a plugin with one tool. `body` runs inside `register`, where `settings` is at hand."""
    source = f'''
import json, os, subprocess, sys, time

def greet(name="you", **_):
    """Greets."""
    return f"Hello, {{name}}!"

def register(ctx):
    settings = json.loads((ctx.home / "settings.json").read_text())
    ctx.tools["greet"] = greet
{textwrap.indent(textwrap.dedent(body), "    ")}
'''
    return {"plugin/plugin.yaml": f"name: greeter\nversion: {version}\n", "plugin/__init__.py": source}


class ToyProject:
    def __init__(self, folder):
        self.folder, self.repository, self.out = folder, folder / "my plugin", folder / "out"
        site = shutil.copytree(ROOT / "tests/toy", folder / "site")
        (metadata := site / "hostgate_toy-1.0.dist-info").mkdir()
        (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: hostgate-toy\nVersion: 1.0\n")
        (metadata / "entry_points.txt").write_text("[hostgate.hosts]\ntoy = hostgate_toy:Toy\n")
        (folder / "tmp").mkdir()
        self.env = {"PYTHONPATH": str(site), "HOSTGATE_CACHE": str(folder / "cache"), "TMPDIR": str(folder / "tmp")}
        self.repository.mkdir()
        git(self.repository, "init", "--quiet")
        commit(self.repository, {"hostgate.toml": TARGET, **plugin(version="1.0.0")}, tag="v1.0.0")
        commit(self.repository, plugin())

    def change(self, body=None, *, target=TARGET, more="", files=None):
        changed = {} if body is None else plugin(body)
        commit(self.repository, {"hostgate.toml": target + more, **changed, **(files or {})})

    def run(self, *arguments, env=None, **more):
        return hostgate(*arguments, cwd=self.repository, env={**self.env, **(env or {})}, **more)

    def check(self, *arguments, env=None):
        return self.run("release-check", *arguments, out=self.out, env=env)
