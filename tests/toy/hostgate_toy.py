"""A driver from outside the project, for the fake host beside it. docs/adding-a-host.md walks through it."""

import os
import re
import shutil
import sys
from contextlib import nullcontext
from pathlib import Path

from hostgate.api.host import Desktop, ProcessPerTurn
from hostgate.core.host import DESKTOP, Inspection, Installation, Outcome, Placement
from hostgate.recorder.dialect import Dialect
from hostgate.system.files import grep


class Toy:
    format = "hermes"  # a folder with plugin.yaml and a `register` function
    dialect = Dialect()
    traits = frozenset({DESKTOP})
    install_method = "copy"
    turn_seconds = 0.1

    def provision(self, tools, wanted):
        def download(prefix):
            shutil.copy(Path(__file__).with_name("toy_host.py"), prefix)
            tools.run(["sh", "-c", os.environ.get("TOY_DOWNLOAD", "")], cwd=prefix).check()

        prefix = tools.entry("toy", wanted.version, download)
        executable = wanted.path or prefix / "toy_host.py"
        version = tools.probe([sys.executable, "-IS", executable, "--version"])
        return Installation(executable=executable, prefix=executable.parent, version=version)

    def versions(self, tools):
        return ["1.0.0"]

    def fetch(self, tools, installation, artifact):
        """Toy plugins have no dependencies."""

    def home(self, profile):
        return profile.home / ".toy"

    def environment(self, profile):
        return {"TOY_MODEL": profile.model_url, "TOY_KEY": profile.model_key}

    def prepare(self, profile):
        self.home(profile).mkdir()

    def install(self, profile, artifact):
        root = self.locate(profile, artifact).root
        shutil.rmtree(root, ignore_errors=True)
        shutil.copytree(artifact.tree, root)

    def locate(self, profile, artifact):
        return Placement(artifact.id, self.home(profile) / "plugins" / artifact.id, self.home(profile))

    def configure(self, profile, plugin, settings, host_config):
        """The host keeps no settings; hostgate writes the plugin's own file."""

    def settings(self, profile, plugin):
        return None

    def uninstall(self, profile, plugin):
        shutil.rmtree(plugin.root)

    def start(self, profile):
        def turn(prompt, conversation):
            argv = [sys.executable, "-IS", profile.installation.executable, prompt]
            result = profile.run(argv, env=self.environment(profile))
            failed = frozenset(re.findall(r"(?m)^failed (\S+)", result.stdout))
            return Outcome(completed=result.ok, output=result.output, failed_calls=failed)

        return nullcontext(ProcessPerTurn(turn))

    def inspect(self, profile, plugin, outcome, log):
        line = next(grep(log, re.compile(f"^loaded {re.escape(plugin.id)}$")), "")
        return Inspection(loaded=bool(line), detail=line or "the host did not say that it loaded")

    def logs(self, profile):
        return []

    def desktop(self, artifact, archive):
        return Desktop("Toy Desktop", (f"Open {archive}.",), {"plugin_data": "~/.toy"})
