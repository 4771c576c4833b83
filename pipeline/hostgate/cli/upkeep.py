"""`hostgate doctor`, `repair` and `clean`."""

import platform
import sys
from pathlib import Path

from hostgate.api.registry import HOSTS
from hostgate.cli.flags import Flags
from hostgate.cli.opening import names_plugin, open_project, options
from hostgate.cli.terminal import Steps, say, show
from hostgate.core.errors import Exit
from hostgate.core.host import Wanted
from hostgate.core.record import Verdict
from hostgate.run.planning import make_plan
from hostgate.run.provisioning import provision
from hostgate.run.single import run_cell
from hostgate.system import toolchain
from hostgate.system.cache import IN_USE, Entry, cache_root, using_cache
from hostgate.system.files import walk
from hostgate.system.janitor import remove_tree, scratch_folder
from hostgate.system.sandbox import isolation
from hostgate.system.toolbox import Toolbox


def _entries(host: str) -> list[Entry]:
    cached = Entry.all("hosts")
    return [entry for entry in cached if not host or entry.owner().get("host") == HOSTS.check(host)]


def _show_entry(entry: Entry) -> bool:
    drift, owner = entry.drift(), entry.owner()
    title = f"{owner['host']} {owner['reported']} ({entry.name})" if owner else entry.name
    show(f"  {title}: " + (f"DRIFTED: {'; '.join(drift[:5])} ({len(drift)} in all)" if drift else "intact"))
    return not drift


def _installed_plugin(flags: Flags) -> Verdict:
    with open_project(flags) as project:
        chosen = options(Flags(**vars(flags) | {"host": [flags.host]}))
        plan = make_plan(project, chosen)
        cell = next(cell for cell in plan.chosen() if cell.stage == "install")
        record, _ = run_cell(project, plan, cell, chosen, Steps())
    sound = "its files equal the artifact, and none is world-writable"
    show(f"Installed plugin on {flags.host}: {record.verdict}: {record.reason or sound}")
    return record.verdict


def doctor(flags: Flags) -> int:
    if flags.host:
        HOSTS.check(flags.host)
    own_node = toolchain.machine_node()
    show(f"System: {platform.platform()}\nIsolation: {isolation().name}\nCache: {cache_root()}\nToolchains:")
    show(f"  Python {platform.python_version()}: {sys.executable}")
    if own_node:
        show(f"  Node {own_node.version}: {own_node.programs['node']}")
    elif not toolchain.node_entry().whole:
        show(f"  Node {toolchain.NODE}: not on PATH; it comes from conda-forge when first needed")
    sound = list(map(_show_entry, Entry.all("toolchains")))
    show("Cached hosts:" if (hosts := _entries(flags.host)) else "Cached hosts: none")
    if not all([*sound, *map(_show_entry, hosts)]):
        show("Run `hostgate repair`.")
        return Exit.NO_GO
    verdict = _installed_plugin(flags) if flags.host and names_plugin(flags) else Verdict.PASS
    return {Verdict.PASS: Exit.OK, Verdict.ERROR: Exit.ERROR}.get(verdict, Exit.NO_GO)


def repair(flags: Flags) -> int:
    named = HOSTS.check(flags.host) if flags.host else ""
    with using_cache(alone=True), scratch_folder() as scratch:
        evicted = [entry for entry in Entry.all("toolchains") if entry.drift()]
        evicted += [entry for entry in _entries(named) if named or entry.drift()]
        owners = [entry.owner() for entry in evicted]
        for entry in evicted:
            show(f"Evicting {entry.name}")
            entry.evict()
        if evicted:
            remove_tree(cache_root() / "speed")
        again = {(owner["host"], owner["version"]) for owner in owners if owner} or (
            {(named, None)} if named else set()
        )
        for host, version in sorted(again, key=str):
            installation = provision(host, Wanted(version=version), Toolbox(scratch, say))
            show(f"Installed {host} {installation.version}")
        if any(entry.path == toolchain.node_entry().path for entry in evicted):
            show(f"Installed Node {toolchain.node().version}")
    if not (evicted or named):
        show("Nothing has drifted.")
    return Exit.OK


def _megabytes(folder: Path) -> float:
    return sum(info.st_size for _, info in walk(folder)) / 1e6


def clean(flags: Flags) -> int:
    with using_cache(alone=not flags.dry_run):
        parts = [path for path in sorted(cache_root().iterdir()) if path.name != IN_USE and path.is_dir()]
        sizes = {part: _megabytes(part) for part in parts}
        for part, size in sizes.items():
            show(f"{size:10,.0f} MB  {part.name}")
        if not flags.dry_run:
            for entry in (*Entry.all("hosts"), *Entry.all("toolchains")):
                entry.evict()  # its seal goes first, so that an interrupted clean leaves no half entry
            for part in parts:
                remove_tree(part)
    show(f"{sum(sizes.values()):10,.0f} MB  {'in' if flags.dry_run else 'freed from'} {cache_root()}")
    return Exit.OK
