"""Twenty release checks of the sample in a row, every third under CPU load: `nox -s soak -- [--runs N] [flags]`."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks.running import hostgate, read_report, verdicts


@contextmanager
def cpu_load(processes: int) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(processes):
            # It ends by itself if the soak is killed.
            spin = f"import os\nwhile os.getppid() == {os.getpid()}: pass"
            stack.callback(stack.enter_context(subprocess.Popen([sys.executable, "-c", spin])).kill)
        yield


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    arguments, flags = parser.parse_known_args()
    first: dict[str, str] = {}
    same = 0
    for number in range(1, arguments.runs + 1):
        loaded, began = number % 3 == 0, time.monotonic()
        with tempfile.TemporaryDirectory() as out, cpu_load((os.cpu_count() or 1) * loaded):
            hostgate("release-check", "--sample", "--out", out, *flags)
            report, found = read_report(Path(out)), verdicts(Path(out))
        first = first or found
        changed = [
            f"{c['id']}: {c['verdict']} {c['reason']}" for c in report["cells"] if c["verdict"] != first[c["id"]]
        ]
        same += found == first and report["decision"] != "NO-GO"
        line = f"{number:2}: {report['decision']} in {time.monotonic() - began:.0f} s{', under load' * loaded}"
        print(line, *changed, sep="\n    ", flush=True)
    print(f"{same} of {arguments.runs} runs passed with the same verdicts on {len(first)} cells")
    return 0 if same == arguments.runs else 1


if __name__ == "__main__":
    sys.exit(main())
