"""Plants each fault in its sample, and sees whether the gate catches it: `nox -s faults -- [--every-host] [GLOB]`."""

import argparse
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from pathlib import Path

from benchmarks.running import hostgate, read_report

from hostgate.api.registry import HOSTS
from hostgate_corpus.samples import faults, hosts_of, sample_names, write_sample


def _on(host: str, globs: tuple[str, ...]) -> list[str]:
    """Those globs of cells that can match on a host, narrowed to it."""
    parts = [glob.split("/") for glob in globs]
    return [f"{case}/{host}/{variant}" for case, where, variant in parts if fnmatchcase(host, where)]


def hosts_for(sample: str, name: str) -> list[str]:
    """The hosts on which a fault can occur, cheapest first. Raven is left out, as it cannot be installed."""
    fault = faults(sample)[name]
    possible = [host for host in hosts_of(sample) if any(fnmatchcase(host, glob) for glob in fault.hosts)]
    fitting = (host for host in possible if host != "raven" and _on(host, fault.red))
    return sorted(fitting, key=lambda host: HOSTS[host].turn_seconds)


def misses(sample: str, name: str, host: str) -> list[str] | None:
    """How the gate failed to catch a fault; empty if it caught it, and None if the host has no such cell."""
    fault = faults(sample)[name]
    red, green = _on(host, fault.red), _on(host, fault.green)
    with tempfile.TemporaryDirectory() as folder:
        write_sample(Path(folder, "repo"), sample, name)
        only = [word for glob in (*red, *green) for word in ("--only", glob)]
        done = hostgate("release-check", "--repo", f"{folder}/repo", "--host", host, "--out", f"{folder}/out", *only)
        if "selects no cell" in done.stderr:
            return None
        if done.returncode not in (0, 1):
            return [f"exit {done.returncode}: {done.stdout[-1500:]}{done.stderr[-1500:]}"]
        report = read_report(Path(folder, "out"))
    found = [] if report["decision"] == "NO-GO" else [f"the decision is {report['decision']}"]
    for cell in report["cells"]:
        wanted = "FAIL" if any(fnmatchcase(cell["id"], glob) for glob in red) else "PASS"
        if cell["verdict"] != wanted or (wanted == "FAIL" and not fault.said_in(cell["reason"])):
            found.append(f"{cell['id']} should be {wanted} ({fault.says!r}), but is {cell['verdict']} {cell['reason']}")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("glob", nargs="?", default="*", help="of faults, such as '12-*'")
    parser.add_argument("--every-host", action="store_true", help="not only the cheapest on which a fault can occur")
    parser.add_argument("--host", action="append", help="these hosts alone")
    arguments = parser.parse_args()
    runs = []
    for sample in sample_names():
        for name in (name for name in faults(sample) if fnmatchcase(name, arguments.glob)):
            hosts = [host for host in hosts_for(sample, name) if host in (arguments.host or [host])]
            runs += [(sample, name, host) for host in (hosts if arguments.every_host or arguments.host else hosts[:1])]
    results = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for (_, name, host), missed in zip(runs, pool.map(lambda run: misses(*run), runs), strict=True):
            if missed is not None or not (arguments.every_host or arguments.host):
                results.append(missed == [])
                print(
                    f"{'caught' if results[-1] else 'MISSED'}  {name} on {host}",
                    *missed or (),
                    sep="\n    ",
                    flush=True,
                )
    print(f"{sum(results)} caught of {len(results)}")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
