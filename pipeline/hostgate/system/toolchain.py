"""Node and Python: the machine's own if it is suitable, and otherwise conda-forge's."""

import asyncio
import shutil
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from packaging.specifiers import SpecifierSet

from hostgate.core.errors import CommandError, MachineError
from hostgate.core.model import digest
from hostgate.system.cache import Entry, cache_root
from hostgate.system.process import run
from hostgate.system.sandbox import SYSTEM_PATH

NODE = ">=24.16,<25"  # one line of Node suits every pinned host


@dataclass(frozen=True)
class Runtime:
    version: str
    programs: dict[str, Path]
    entry: Entry | None = None  # None for the machine's own


def _version(program: Path) -> str:
    try:
        result = run([program, "--version"], env={"PATH": SYSTEM_PATH}, cwd=Path("/"), timeout=60).check()
    except CommandError:
        return ""
    return result.stdout.strip().removeprefix("Python ").removeprefix("v")


def _install(spec: str, prefix: Path) -> None:
    import rattler  # slow to import, and seldom needed

    async def solve_and_install() -> None:
        gateway = rattler.Gateway(cache_dir=cache_root() / "downloads/conda-index")
        records = await rattler.solve(
            ["conda-forge"], [spec], gateway=gateway, virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(records, prefix, cache_dir=cache_root() / "downloads/conda", show_progress=False)

    try:
        asyncio.run(solve_and_install())
    except Exception as error:  # rattler's errors share no base class
        raise MachineError(f"Cannot install '{spec}' from conda-forge: {error}") from error


def node_entry() -> Entry:
    return Entry("toolchains", f"node-{digest(NODE)[:8]}")


def machine_node() -> Runtime | None:
    if not (found := shutil.which("node")):
        return None
    node = Path(found).resolve()
    version = _version(node)
    if version and version in SpecifierSet(NODE) and node.with_name("npm").exists():
        return Runtime(version, {name: node.with_name(name) for name in ("node", "npm", "npx")})
    return None


@cache
def node() -> Runtime:
    if found := machine_node():
        return found
    entry = node_entry()
    folder = entry.ensure(lambda prefix: _install(f"nodejs {NODE}", prefix)) / "bin"
    entry.verify()
    return Runtime(_version(folder / "node"), {name: folder / name for name in ("node", "npm", "npx")}, entry)


@cache
def python(versions: str) -> Runtime:
    """An interpreter within `versions`, such as ">=3.11,<3.14"."""
    own = Path(sys.executable).resolve()
    if (version := "{}.{}.{}".format(*sys.version_info)) in SpecifierSet(versions):
        return Runtime(version, {"python": own, "python3": own})
    entry = Entry("toolchains", f"python-{digest(versions)[:8]}")

    def fill(prefix: Path) -> None:
        _install(f"python {versions}", prefix)
        # Bytecode written later would read as drift.
        run([prefix / "bin/python", "-m", "compileall", "-qf", prefix / "lib"], env={}, cwd=prefix, timeout=600)

    program = entry.ensure(fill) / "bin/python"
    entry.verify()
    return Runtime(_version(program), {"python": program, "python3": program}, entry)
