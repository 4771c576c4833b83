import os
import subprocess
import sys
from pathlib import Path

import pytest

from hostgate.cli.starting import NOXFILE, TASKS
from hostgate.core.target import load_target
from support import ROOT, commit, git, hostgate

HOOK = 'python3 "${CLAUDE_PLUGIN_ROOT}/h.py" || python h.py; extra --run || true'


def claude(folder, version="1.0.0"):
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": HOOK}]}]}
    manifest = {"name": "p", "version": version, "hooks": hooks, "mcpServers": {"s": {"command": "uvx"}}}
    return {f"{folder}/.claude-plugin/plugin.json": manifest, f"{folder}/h.py": ""}


def init(folder):
    ran = hostgate("init", "--repo", folder)
    assert ran.code == 0, ran
    return load_target(folder / "hostgate.toml")


def test_it_writes_a_target_that_plans(write):
    claw = {"id": "a.b", "kind": "context-engine", "configSchema": {}}
    package = {"name": "c", "version": "2.0.0", "openclaw": {"extensions": ["dist/i.js"]}, "scripts": {"build": "tsc"}}
    entry = {"name": "p", "source": './z "é"'}
    folder = write(
        {
            **claude('z "é"'),
            **claude("other"),
            **claude("tests/fixtures/one"),
            ".claude-plugin/marketplace.json": {"name": "m", "owner": {}, "plugins": [entry]},
            "cursor/.cursor-plugin/plugin.json": {"name": "p"},
            "tool/package.json": {"name": "tool", "version": "1.0.0"},
            "claw/openclaw.plugin.json": claw,
            "claw/package.json": package | {"dependencies": {"tool": "*"}},
            "claw/package-lock.json": {},
            "claw/i.ts": "api.on('agent_end', f); api.registerContextEngine('engine', g)",
            "claw-openclaw2/openclaw.plugin.json": claw,
            "claw-openclaw2/package.json": package,
            "h/plugin.yaml": "name: p\nversion: 1.0.0",
            "h/__init__.py": "from my_engine import x",
            "engine/pyproject.toml": '[project]\nname = "my-engine"',
        }
    )
    git(folder, "init")
    commit(folder, {}, tag="v9.0")
    write(claude('z "é"', "1.1.0"))
    commit(folder, {})
    hosts = init(folder).hosts
    assert {host: config.package for host, config in hosts.items()} == {
        "claude-code": 'z "é"',
        "openclaw-1": "claw",
        "openclaw-2": "claw-openclaw2",
        "hermes": "h",
    }
    assert hosts["claude-code"].marketplace == ".claude-plugin/marketplace.json"
    assert hosts["claude-code"].requires == ("python3", "uvx")
    assert hosts["claude-code"].previous == "lower-version"
    assert hosts["openclaw-1"].build == ("npm ci", "npm run build")
    assert (hosts["openclaw-1"].siblings, hosts["hermes"].siblings) == (("tool",), ("engine",))
    assert hosts["openclaw-1"].host_config["plugins"] == {
        "slots": {"contextEngine": "engine"},
        "entries": {"a.b": {"hooks": {"allowConversationAccess": True}}},
    }
    assert "format: other\n" in (folder / "hostgate.toml").read_text()
    assert "lifecycle/claude-code/upgrade" in hostgate("plan", "--repo", folder).stdout


def test_previous_is_none_at_first_and_left_to_tags_that_follow(write):
    folder = write(claude("."))
    git(folder, "init")
    assert init(folder).plugin.previous == "none"
    commit(folder, {"hostgate.toml": None}, tag="v1.0.0")
    write(claude(".", "1.1.0"))
    commit(folder, {})
    assert init(folder).plugin.previous is None


def test_it_never_overwrites_and_needs_a_plugin(write):
    folder = write({"README.md": ""})
    git(folder, "init")
    assert hostgate("init", cwd=folder).code == 2
    assert not (folder / "hostgate.toml").exists()
    write({**claude("p"), "hostgate.toml": "mine"})
    assert hostgate("init", cwd=folder).code == 2
    assert hostgate("init", "--workflow", cwd=folder).code == 0
    assert (folder / "hostgate.toml").read_text() == "mine"
    assert (folder / ".github/workflows/release-gate.yml").is_file()


@pytest.mark.parametrize(
    "door",
    [
        "nox -s release_check -- {}",
        "nox -s upgrade-test -- {}",
        "invoke release-check --flags={}",
        "invoke upgrade-test --flags={}",
    ],
)
def test_the_printed_lines_pass_on_flags_and_exit_codes(write, door):
    folder = write({"noxfile.py": NOXFILE, "tasks.py": TASKS})
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    command = [sys.executable, "-m", *door.format("--repo=nowhere").split()]
    done = subprocess.run(
        command, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    assert done.returncode == 2
    assert "nowhere is neither a folder nor a git URL" in done.stderr


def test_the_skillcorpus_target_validates_and_plans(write):
    """The repository is a skeleton with SkillCorpus's folders and versions."""

    def skeleton(version, *claws):
        package = {"name": "skillsearch", "version": version}
        files = {
            "plugin-hermes/plugin.yaml": package,
            "plugin-workbuddy/.codebuddy-plugin/plugin.json": package,
            "engine-typescript/package.json": package | {"dependencies": {"@deepseek-ai/schemastery": "*"}},
            "plugin-raven/pyproject.toml": f'[project]\nname = "skillsearch-raven"\nversion = "{version}"\n'
            '[project.entry-points."raven.plugins"]\nskillsearch = "skillsearch_raven"',
            "plugin-raven/skillsearch_raven/raven-plugin.toml": f'[plugin]\nid = "skillsearch"\nversion = "{version}"',
            **{f"{claw}/openclaw.plugin.json": {"id": "skillsearch", "version": version} for claw in claws},
        }
        return write({f"skillcorpus_plugin/{name}": content for name, content in files.items()})

    folder = skeleton("0.2.0", "plugin-openclaw")
    git(folder, "init")
    commit(folder, {}, tag="v0.2.0")
    commit(skeleton("0.3.0", "plugin-openclaw", "plugin-openclaw2"), {})
    ran = hostgate("plan", "--repo", folder, "--target", ROOT / "examples/skillcorpus/hostgate.toml")
    assert ran.code == 0, ran
    for host in ("openclaw-1", "hermes", "raven", "deepseek", "workbuddy"):
        assert f"{host}: plugin 0.3.0, upgraded from 0.2.0" in ran.stdout
        assert f"P1/{host}/auto" in ran.stdout
    assert "openclaw-2: plugin 0.3.0\n" in ran.stdout


def test_a_program_that_a_memory_provider_looks_up_is_required(write):
    files = {"plugin.yaml": "name: p", "__init__.py": "ctx.register_memory_provider(p)", "c.py": "shutil.which('mem')"}
    git(folder := write(files), "init")
    commit(folder, {})
    assert init(folder).hosts["hermes"].requires == ("mem",)
