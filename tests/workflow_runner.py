"""Runs a workflow's jobs here, each in folders of its own, with only artifacts passing between them.

Every `run` step is the real one. GitHub's own actions are stood in for, by their documented behaviour.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from fnmatch import fnmatchcase
from pathlib import Path

import yaml

from support import ROOT, git

_TOKEN = re.compile(r"'[^']*'|&&|\|\||!=|!|[A-Za-z][\w.-]*\(?")
_STATUS = re.compile(r"\b(always|cancelled)\(\)")


def evaluate(expression, context):
    def lookup(path):
        value = context
        for key in path.split("."):
            value = value.get(key, {})
        return "" if value == {} else value

    def python(match):
        token = match[0]
        if token[0].isalpha() and not token.endswith("("):
            return f"lookup({token!r})"
        return {"&&": " and ", "||": " or ", "!": " not "}.get(token, token)

    names = {"lookup": lookup, "always": lambda: True, "cancelled": lambda: False, "fromJSON": json.loads}
    return eval(_TOKEN.sub(python, expression.strip().removeprefix("${{").removesuffix("}}")).strip(), names)


def expand(table, context):
    def fill(value):
        return re.sub(r"\$\{\{.*?\}\}", lambda match: str(evaluate(match[0], context)), str(value))

    return {name: fill(value) for name, value in (table or {}).items()}


def runs(item, context, *, well):
    condition = item.get("if", "always()" if well else "''")
    return (well or bool(_STATUS.search(condition))) and bool(evaluate(condition, context))


class Run:
    """With `install`, each job really installs hostgate. Without, it takes the one that runs the tests."""

    def __init__(self, workflow, repository, folder, *, event, tag=None, install=False):
        self.workflow = yaml.safe_load(workflow.read_bytes())
        self.repository, self.folder, self.install = repository, folder, install
        self.github = {"event_name": event, "ref_type": "tag" if tag else "branch", "ref_name": tag or "main"}
        self.artifacts, self.summary, self.published = folder / "artifacts", folder / "summary.md", folder / "published"
        self.jobs, self.log = {}, ""
        self.artifacts.mkdir(parents=True)
        gh = folder / "bin/gh"
        gh.parent.mkdir()
        gh.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" > "{folder}/gh"\ncp -R . "{self.published}"\n', encoding="utf-8")
        gh.chmod(0o755)

    @property
    def results(self):
        return {name: job["result"] for name, job in self.jobs.items()}

    def start(self, *names):
        for name in names or self.workflow["jobs"]:
            self.jobs[name] = self._job(self.workflow["jobs"][name])
        return self

    def _job(self, job):
        needed = [job["needs"]] if isinstance(job.get("needs"), str) else job.get("needs", [])
        context = {"github": self.github, "needs": {name: self.jobs[name] for name in needed}}
        if not runs(job, context, well=all(self.jobs[name]["result"] == "success" for name in needed)):
            return {"result": "skipped"}
        context["env"] = expand(self.workflow["env"], context)
        passed = []
        for host in evaluate(job["strategy"]["matrix"]["host"], context) if "strategy" in job else [""]:
            with tempfile.TemporaryDirectory(dir=self.folder, prefix="a runner ") as machine:
                self.workspace, self.temp = Path(machine, "workspace"), Path(machine, "temp")
                self.workspace.mkdir()
                self.temp.mkdir()
                runner = {"temp": str(self.temp), "os": "Linux", "arch": "X64", "environment": "self-hosted"}
                context |= {"matrix": {"host": host}, "runner": runner, "steps": {}}
                passed.append(self._steps(job["steps"], context))
        return {"result": "success" if all(passed) else "failure", "outputs": expand(job.get("outputs"), context)}

    def _steps(self, steps, context):
        well = True
        for step in steps:
            if runs(step, context, well=well):
                passed, outputs = self._shell(step, context) if "run" in step else self._action(step, context)
                context["steps"][step.get("id")] = {"outcome": "success" if passed else "failure", "outputs": outputs}
                well = well and (passed or step.get("continue-on-error", False))
        return well

    def _shell(self, step, context):
        assert "${{" not in step["run"]
        if step.get("id") == "install" and not self.install:
            (self.temp / "hostgate").mkdir()
            (self.temp / "hostgate/venv").symlink_to(sys.prefix)
            return True, {}
        (output := self.temp / "output").write_bytes(b"")
        env = {
            **os.environ,
            **context["env"],
            **expand(step.get("env"), context),
            "PATH": f"{self.folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "RUNNER_TEMP": self.temp,
            "GITHUB_OUTPUT": output,
            "GITHUB_STEP_SUMMARY": self.summary,
            "GITHUB_ACTION_PATH": context.get("action_path", ""),
        }
        command, cwd = (
            ["bash", "-eo", "pipefail", "-c", step["run"]],
            self.workspace / step.get("working-directory", ""),
        )
        done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)
        self.log += done.stdout + done.stderr
        return not done.returncode, dict(line.split("=", 1) for line in output.read_text(encoding="utf-8").splitlines())

    def _action(self, step, context):
        name, given = step["uses"].partition("@")[0], expand(step.get("with"), context)
        if not name.startswith("./"):
            return getattr(self, name.removeprefix("actions/").replace("-", "_"))(given)
        action = yaml.safe_load((self.workspace / name / "action.yml").read_bytes())
        inputs = {key: given.get(key, declared.get("default")) for key, declared in action["inputs"].items()}
        inner = {**context, "inputs": inputs, "steps": {}, "action_path": self.workspace / name}
        passed = self._steps(action["runs"]["steps"], inner)
        return passed, expand({key: output["value"] for key, output in action["outputs"].items()}, inner)

    def checkout(self, given):
        depth = [] if given.get("fetch-depth") == "0" else ["--depth=1", "--no-tags"]
        git(self.workspace, "clone", "--quiet", *depth, self.repository.as_uri(), ".")
        if given.get("submodules") == "True":
            (self.workspace / ".github").mkdir(exist_ok=True)
            (self.workspace / ".github/hostgate").symlink_to(ROOT)
        return True, {}

    def setup_python(self, _given):
        return True, {"python-path": sys.executable}

    def cache(self, given):
        assert given["path"]
        assert not given["key"].endswith("-")
        return True, {}

    def upload_artifact(self, given):
        """Hidden files, empty folders and execute bits are lost."""
        source, kept = self.workspace / given["path"], self.artifacts / given["name"]
        shutil.rmtree(kept, ignore_errors=True)
        for name in (path.relative_to(source) for path in source.rglob("*") if path.is_file()):
            assert not set(str(name)) & set('":<>|*?\r\n')
            if not any(part.startswith(".") for part in name.parts):
                (kept / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source / name, kept / name)
        return kept.exists() or given.get("if-no-files-found") != "error", {}

    def download_artifact(self, given):
        found = [
            path for path in self.artifacts.iterdir() if fnmatchcase(path.name, given.get("name") or given["pattern"])
        ]
        flat = len(found) == 1 or given.get("merge-multiple") == "True"
        for path in found:
            shutil.copytree(path, self.workspace / given["path"] / ("" if flat else path.name), dirs_exist_ok=True)
        return bool(found) or "pattern" in given, {}
