"""Runs in a Python host before the host does. `launch.environment` gives it its orders.

It acts in the host's environment alone: another Python that a plugin starts is left as it is.
"""

import atexit
import gc
import json
import os
import site
import sys
from importlib.machinery import SourceFileLoader
from typing import Any

ORDERS = json.loads(os.environ.get("HOSTGATE_PYTHON", "{}"))


def add_overlay() -> None:
    for folder in filter(os.path.isdir, ORDERS["overlay"]):
        site.addsitedir(folder)  # last on the path, and with its .pth files


def _cache_bytecode(cache: str) -> None:
    """The host's bytecode goes to `cache`. A plugin's is never kept: two versions can share path, size and time."""
    sys.pycache_prefix, sys.dont_write_bytecode = cache, False
    kept = tuple(cache + folder + os.sep for folder in sys.path if folder and not folder.startswith(ORDERS["root"]))
    write = SourceFileLoader.set_data

    def write_if_kept(self: SourceFileLoader, path: str, *arguments: Any, **options: Any) -> None:
        if path.startswith(kept):
            write(self, path, *arguments, **options)

    SourceFileLoader.set_data = write_if_kept  # type: ignore[method-assign]


def _stop_threads() -> None:
    """Call `stop` on the owner of each named thread, as Python crashes if it shuts down under native code."""
    import threading

    for thread in threading.enumerate():
        if thread.name in ORDERS["stop_threads"]:
            thread._target.__self__.stop()  # type: ignore[attr-defined]


if ORDERS.get("prefix") == sys.prefix:
    if ORDERS["bytecode"]:
        _cache_bytecode(ORDERS["bytecode"])
    if ORDERS["quick"]:
        gc.set_threshold(1_000_000)
        atexit.register(gc.freeze)  # spares the last collection a walk over every module
    if ORDERS["stop_threads"]:
        atexit.register(_stop_threads)
    if "--hostgate-fork-server" not in sys.argv:  # whose children add it themselves
        add_overlay()
