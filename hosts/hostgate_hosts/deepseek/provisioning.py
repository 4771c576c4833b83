"""Installing the harness with pnpm, which its plugin command needs too. npm takes minutes to resolve its peers."""

import shutil
from pathlib import Path

from hostgate.core.host import Installation, Wanted
from hostgate.system.cache import cache_root
from hostgate.system.files import read_json, sha256, write_json
from hostgate.system.toolbox import Toolbox

PACKAGE = "@deepseek-ai/dsh"
_LOCK = Path(__file__).with_name("lock")


def _install(tools: Toolbox, pnpm: Path, wanted: str | None) -> Path:
    manifest = read_json(_LOCK / "package.json")
    pinned = manifest["dependencies"][PACKAGE]
    version = tools.npm_version(PACKAGE, wanted or pinned)

    def fill(prefix: Path) -> None:
        if version == pinned:
            shutil.copytree(_LOCK, prefix, dirs_exist_ok=True)
        else:
            # The pinned release's ranges admit a Cordis that it cannot boot on. So do its other candidates'.
            same_release = version.partition("-")[0] == pinned.partition("-")[0]
            write_json(
                prefix / "package.json", {**(manifest if same_release else {}), "dependencies": {PACKAGE: version}}
            )
        downloads = cache_root() / "downloads/pnpm"
        settings = {
            "frozen-lockfile": str(version == pinned).lower(),
            "ignore-scripts": "true",
            "ignore-workspace": "true",
            "node-linker": "hoisted",
            "package-import-method": "clone-or-copy",  # never links, through which drift would reach the store
            "store-dir": downloads / "store",
            "cache-dir": downloads / "cache",
        }
        tools.run([pnpm, "install", *(f"--config.{k}={v}" for k, v in settings.items())], cwd=prefix).check()

    return tools.entry(f"deepseek-{version}", sha256(_LOCK / "pnpm-lock.yaml"), fill)


def provision(tools: Toolbox, wanted: Wanted) -> Installation:
    node = tools.node()
    pnpm_lock = Path(__file__).with_name("pnpm")
    pnpm = tools.npm_host("deepseek-pnpm", pnpm_lock, "pnpm", None) / "node_modules/pnpm/bin/pnpm.cjs"
    if wanted.path:
        executable = wanted.path.resolve()
        prefix = next((p.parent for p in executable.parents if p.name == "node_modules"), executable.parent)
    else:
        prefix = _install(tools, pnpm, wanted.version)
        executable = prefix / "node_modules" / PACKAGE / "lib/bin.js"
    return Installation(
        executable=executable,
        prefix=prefix,
        version=tools.probe([executable, "--version"]),
        programs={**node.programs, "dsh": executable, "pnpm": pnpm},
        runtimes={"node": node.version, "pnpm": read_json(pnpm_lock / "package.json")["dependencies"]["pnpm"]},
    )
