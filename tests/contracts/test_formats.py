"""Each rule, with a plugin that breaks it and a neighbour that does not. A code with ? is a warning."""

import copy
import json
import re
import tarfile

import pytest

from hostgate.api.format import folder_reader
from hostgate.api.registry import FORMATS
from hostgate.builder.static import check_path
from support import ROOT, git, hostgate

HOOKS, MCP, BOM = "hooks/hooks.json", ".mcp.json", "\ufeff"
CLAUDE, CODEX, BUDDY = (f".{name}-plugin/plugin.json" for name in ("claude", "codex", "codebuddy"))
CLAW = "openclaw.plugin.json"
R = "${CLAUDE_PLUGIN_ROOT}"
NAMED = {"name": "p", "version": "1.0.0"}
KEY = "q7Zk2" + "Vm9Rw4Lp8Xc3Tb6Nd1Hs5Jf0Ga7Ye2U"


def hook(command, **more):
    return {"hooks": {"Stop": [{"matcher": "", "hooks": [{"type": "command", "command": command, **more}]}]}}


def server(**more):
    return {"mcpServers": {"s": {"command": "node", "args": ["--version"], "env": {"A": "b"}, **more}}}


SHARED = {HOOKS: hook(f'node "{R}/a.mjs"', timeout=5), MCP: server(), "a.mjs": "import './b.mjs'", "b.mjs": ""}
NPM = {**NAMED, "main": "./a.mjs", "files": ["*.mjs", CLAW, "p.yml"], "scripts": {}}
CODE = {"a.mjs": "import { b } from './b.mjs'\nexport default { id: 'p', b }", "b.mjs": ""}
CLEAN = {
    "claude-code": {CLAUDE: {**NAMED, "hooks": f"./{HOOKS}", "skills": ["./hooks"]}, **SHARED},
    "codex": {CODEX: NAMED, **SHARED},
    "workbuddy": {BUDDY: NAMED, **SHARED},
    "openclaw": {
        "package.json": {**NPM, "openclaw": {"extensions": ["./a.mjs"]}},
        CLAW: {"id": "p", "version": "1.0.0", "configSchema": {"properties": {}}, "contracts": {"tools": ["t"]}},
        **CODE,
    },
    "opencode": {"package.json": {**NPM, "peerDependencies": {"@opencode-ai/plugin": "*"}}, **CODE},
    "deepseek": {
        "package.json": {**NPM, "dsh": {"bundle": {"patch": "./p.yml"}}},
        "p.yml": [{"insert": [{"id": "p", "name": "p"}]}],
        **CODE,
    },
    "hermes": {"plugin.yaml": NAMED, "__init__.py": "from .part import x\n", "part.py": ""},
}


def package(form, **more):
    return {"package.json": CLEAN[form]["package.json"] | more}


def built(**more):
    changes = {"openclaw": {"extensions": ["dist/i.js"]}, "scripts": {"build": "tsc"}, "files": ["dist", CLAW]}
    return package("openclaw", **changes | more)


CASES = [
    *((form, {}, "") for form in CLEAN),
    ("claude-code", {CLAUDE: "{"}, "manifest-invalid"),
    ("claude-code", {CLAUDE: "[" * 100_000}, "manifest-invalid"),
    ("claude-code", {CLAUDE: {"version": "1"}}, "field-missing"),
    ("claude-code", {CLAUDE: {"name": "p", "version": 1}}, "field-invalid"),
    ("workbuddy", {BUDDY: {"name": "p", "version": 1}}, ""),
    ("claude-code", {CLAUDE: {"name": "a b"}}, "id-invalid"),
    ("claude-code", {CLAUDE: {**NAMED, "hooks": HOOKS}}, "path-invalid"),
    ("workbuddy", {BUDDY: {**NAMED, "hooks": HOOKS}}, ""),
    ("claude-code", {CLAUDE: {**NAMED, "skills": "./gone"}}, "path-missing"),
    ("claude-code", {CLAUDE: {**NAMED, "skills": "./" + "x" * 5000}}, "path-missing"),
    ("claude-code", {CLAUDE: {**NAMED, "skills": "./../up"}}, "path-outside"),
    ("claude-code", {HOOKS: hook("true")["hooks"]}, "hooks-invalid"),
    ("workbuddy", {HOOKS: hook("true")["hooks"]}, ""),
    ("codex", {HOOKS: hook("true") | {"extra": 1}}, "hooks-invalid"),
    ("claude-code", {HOOKS: hook("true") | {"extra": 1}}, ""),
    ("codex", {HOOKS: hook("true", timeout=1.5)}, "field-invalid"),
    ("codex", {HOOKS: {"hooks": {"Stop": [{"type": "command", "command": "true"}]}}}, "field-missing"),
    ("codex", {HOOKS: {"hooks": {"Stopp": []}}}, "hook-event-unknown?"),
    ("claude-code", {HOOKS: hook(f"node {R}/a.mjs")}, "root-unquoted"),
    ("claude-code", {HOOKS: hook(f'node "{R}"/a.mjs > "{R}/log.js" 2>&1')}, ""),
    ("claude-code", {HOOKS: hook("node", args=[f"{R}/a.mjs"])}, ""),
    ("claude-code", {HOOKS: hook(f"node '{R}/a.mjs'")}, "root-unexpanded"),
    ("codex", {HOOKS: hook(f"node '{R}/a.mjs'")}, ""),
    ("claude-code", {HOOKS: hook('node "${PLUGIN_ROOT}/a.mjs"')}, "root-unexpanded"),
    ("claude-code", {HOOKS: hook(f'A=1 node --flag "{R}/gone.mjs" || true')}, "path-missing"),
    ("claude-code", {HOOKS: hook('S="${X:-' + R + '}/gone.sh"; [ -f "$S" ] && sh "$S"')}, "path-missing?"),
    ("claude-code", {HOOKS: hook("node ./a.mjs")}, "path-relative"),
    ("claude-code", {HOOKS: hook(f'cd "{R}" && node ./a.mjs')}, ""),
    ("claude-code", {HOOKS: hook(f'"{R}/r.sh"'), "r.sh": "#!/bin/sh\n"}, "script-not-executable"),
    ("claude-code", {HOOKS: hook(f'sh "{R}/r.sh"'), "r.sh": "#!/bin/sh\n"}, ""),
    ("claude-code", {"a.mjs": "// x\nimport {\n y } from '../engine/e.mjs'"}, "path-outside"),
    ("claude-code", {"b.mjs": "export * from './gone.mjs'"}, "path-missing"),
    ("claude-code", {"b.mjs": "/* import './x' */ const t = `\nimport './gone.mjs'`"}, ""),
    ("claude-code", {"skills/s/SKILL.md": "# No front matter"}, "skill-invalid?"),
    ("claude-code", {"skills/s/SKILL.md": f"{BOM}---\r\ndescription: é: ok\r\n---\r\n"}, ""),
    ("claude-code", {"package.json": {"version": "0.9.0"}}, "version-mismatch"),
    ("claude-code", {CODEX: {"name": "p", "version": "0.9.0"}}, "version-mismatch"),
    ("claude-code", {MCP: server(env={"A": 1})}, "field-invalid"),
    ("claude-code", {MCP: server(args=[f"{R}/gone.mjs"])}, "path-missing"),
    ("codex", {MCP: server(args=[f"{R}/a.mjs"])}, "root-unexpanded"),
    ("codex", {MCP: server(args=["a.mjs"], cwd=".")}, ""),
    ("codex", {MCP: server(args=["gone.mjs"], cwd=".")}, "path-missing"),
    ("workbuddy", {MCP: "// a comment\n" + json.dumps(server())}, ""),
    ("codex", {MCP: server(env={"HUB_API_KEY": KEY})}, "credential-shipped"),
    ("codex", {MCP: server(args=["--token", KEY])}, "credential-shipped"),
    ("codex", {MCP: server(url=f"https://h.invalid/?api_key={KEY}")}, "credential-shipped"),
    ("codex", {MCP: server(headers={"Authorization": f"Bearer {KEY}"})}, "credential-shipped"),
    ("codex", {MCP: server(env={"API_KEY": "${HUB_KEY}", "TOKEN": "your-token-goes-here"})}, ""),
    ("hermes", {".env": f"export HUB_TOKEN='{KEY}'\r\n"}, "credential-shipped"),
    ("hermes", {".env": "HUB_TOKEN=\nMODE=on_demand_always", ".env.example": f"HUB_TOKEN={KEY}"}, ""),
    ("hermes", {"part.py": f"x = 'ghp_{KEY}'"}, "credential-shipped"),
    ("hermes", {"tests/a.py": f"x = 'ghp_{KEY}'"}, "credential-shipped?"),
    ("opencode", {".env": f"HUB_TOKEN={KEY}"}, ""),  # `files` leaves it out
    ("hermes", {"part.py": None}, "path-missing"),
    ("hermes", {"plugin.yaml": "name: a/b"}, "id-invalid"),
    ("hermes", {"pyproject.toml": '[project]\nversion = "0.9"'}, "version-mismatch"),
    ("hermes", {"__init__.py": "#" * 9000 + "\nctx.register_memory_provider(1)"}, "provider-hidden"),
    ("openclaw", {CLAW: "{id: 'p', /* JSON5 */ configSchema: {},}"}, ""),
    ("openclaw", {CLAW: {"id": "p"}}, "field-missing"),
    ("openclaw", {CLAW: {"id": "q", "configSchema": {}}, "a.mjs": "export default { id: 'p', }"}, "id-mismatch"),
    ("openclaw", {CLAW: None}, "path-missing"),
    ("openclaw", {"package.json": None}, "path-missing"),
    ("openclaw", {"package.json": None, "index.js": ""}, "path-missing?"),
    ("hermes", {".opencode/package.json": {"dependencies": {"@opencode-ai/plugin": "*"}}}, ""),
    ("hermes", {"app/package.json": {"name": "app", "dependencies": {"@deepseek-ai/dsh": "*"}}}, ""),
    ("openclaw", package("openclaw", version="1.1.0"), "version-mismatch"),
    ("openclaw", package("openclaw", files=["*.mjs"]), "path-not-packed"),
    ("openclaw", package("openclaw", files=["{a,b}.mjs", "*.json", "!b.mjs"]), "path-not-packed"),
    ("openclaw", {**package("openclaw", openclaw={"extensions": ["./t.ts"]}), "t.ts": ""}, "path-missing"),
    ("openclaw", built(), ""),
    ("openclaw", built(files=["./dist/**/*.js", CLAW]), ""),
    ("openclaw", built(files=[CLAW]), "path-not-packed"),
    ("openclaw", built(files=[CLAW], main="dist/i.js"), "path-not-packed"),
    ("openclaw", built(files=[CLAW], main="dist/i.js", scripts={"build": "esbuild --bundle"}), ""),
    ("openclaw", built(scripts={}), "path-missing"),
    ("openclaw", {**built(), "dist/renamed.js": ""}, "path-missing"),
    ("opencode", package("opencode", main="gone.js"), "path-missing"),
    ("opencode", package("opencode", main="gone.js", exports={".": {"types": "./x", "import": "./a.mjs"}}), ""),
    ("deepseek", {"p.yml": "- insert:\n  - name: other\n    config: !!js a ?? b"}, "id-mismatch"),
    ("deepseek", {"p.yml": "insert: []"}, "field-invalid"),
]


@pytest.mark.parametrize(("form", "changes", "expected"), CASES, ids=[f"{n}-{c[2]}" for n, c in enumerate(CASES)])
def test_rule(write, codes, form, changes, expected):
    assert codes(write(CLEAN[form] | changes)) == set(expected.split())


@pytest.mark.parametrize(
    ("content", "expected"),
    [("#!/usr/bin/env node\r\n", {"script-crlf"}), ("run()", {"script-no-shebang"}), ("#!/usr/bin/env node\n", set())],
)
def test_an_executable_script_needs_a_sound_first_line(write, codes, content, expected):
    folder = write(CLEAN["claude-code"] | {HOOKS: hook(f'"{R}/a.mjs"'), "a.mjs": content})
    (folder / "a.mjs").chmod(0o755)
    assert codes(folder) == expected


REFUSES_BOM = {
    "claude-code": {HOOKS, MCP},
    "codex": {CODEX, HOOKS, MCP},
    "workbuddy": {BUDDY, HOOKS},
    "openclaw": {"package.json"},
    "deepseek": {"package.json"},
}


@pytest.mark.parametrize("form", CLEAN)
def test_files_saved_on_windows_fail_only_where_the_host_refuses_them(write, form):
    folder = write(CLEAN[form])
    for name in CLEAN[form]:
        (folder / name).write_bytes(BOM.encode() + (folder / name).read_bytes().replace(b"\n", b"\r\n"))
    found = {(finding.code, finding.path) for finding in check_path(folder).findings}
    assert found == {("manifest-bom", name) for name in REFUSES_BOM.get(form, ())}


def spoiled(value):
    """The value with each of its parts in turn replaced by one of each other type."""
    yield from (wrong for wrong in (None, 5, "\ud800\0", [[]], {"a": {}}) if wrong != value)
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        for wrong in spoiled(value[key]):
            changed = copy.copy(value)
            changed[key] = wrong
            yield changed


@pytest.mark.parametrize("form", CLEAN)
def test_wrong_types_anywhere_give_findings_and_never_a_crash(write, form):
    for name, manifest in CLEAN[form].items():
        for wrong in spoiled(manifest) if not isinstance(manifest, str) else ():
            folder = write({**CLEAN[form], name: json.dumps(wrong)})
            findings = list(FORMATS[form].check(folder))
            assert findings or type(wrong) is type(manifest), (name, wrong)
            try:
                FORMATS[form].identify(folder_reader(folder))
            except ValueError:
                assert findings


def test_an_archive_gets_no_credit_for_a_build(write, codes, tmp_path):
    with tarfile.open(tmp_path / "p.tgz", "w:gz") as archive:
        archive.add(write(CLEAN["openclaw"] | built()), "package")
    assert codes(tmp_path / "p.tgz") == {"path-missing"}


def test_what_git_ignores_does_not_ship_and_may_be_built(write, codes):
    files = {".gitignore": ".env\ndist/\n", ".env": f"TOKEN={KEY}", HOOKS: hook(f'node "{R}/dist/h.mjs"')}
    folder = write(CLEAN["claude-code"] | files)
    assert codes(folder) == {"credential-shipped", "path-missing"}
    git(folder, "init")
    assert codes(folder) == set()


def test_the_command_exits_by_the_worst_finding_and_never_prints_a_credential(write, tmp_path):
    folder = write({f"plugins/p/{name}": content for name, content in CLEAN["codex"].items()})
    write({f"tests/fixtures/broken/{CODEX}": "{"})
    assert hostgate("contracts", folder).code == 0
    write({f"plugins/p/{MCP}": server(env={"API_KEY": KEY})})
    ran = hostgate("contracts", folder, "--json")
    (finding,) = json.loads(ran.stdout)["findings"]
    assert (ran.code, finding["severity"], finding["path"]) == (1, "error", f"plugins/p/{MCP}")
    assert KEY not in ran.stdout
    (tmp_path / "empty").mkdir()
    for bad in (tmp_path / "absent", tmp_path / "empty", folder / "plugins/p/a.mjs"):
        ran = hostgate("contracts", bad)
        assert (ran.code, bad.name in ran.stderr) == (2, True)


def test_the_clean_sample_has_no_finding(sample, codes):
    assert codes(sample) == set()


def test_the_manual_lists_every_code():
    folders = (
        ROOT / "hosts/hostgate_hosts/formats",
        ROOT / "pipeline/hostgate/builder",
        ROOT / "pipeline/hostgate/api",
    )
    source = "".join(path.read_text() for folder in folders for path in folder.glob("*.py"))
    used = set(re.findall(r'(?:finding|error|warn|warn\))\(\s*"([a-z]+(?:-[a-z]+)+)"', source))
    assert len(used) > 20
    assert used <= set(re.findall(r"(?m)^\| `([a-z-]+)`", (ROOT / "docs/contracts.md").read_text()))
