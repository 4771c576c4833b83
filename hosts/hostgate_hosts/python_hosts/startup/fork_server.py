"""Imports a host's third-party libraries once, and forks a process for each command. Its stdin is a listening socket.

It runs neither the host's code nor a plugin's, so each child loads both anew. Arguments: a flag, then the modules.
"""

import gc
import importlib
import json
import os
import runpy
import select
import signal
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any


class Misses:
    """The last finder, which is asked only for modules that do not exist."""

    names: set[str] = set()

    @classmethod
    def find_spec(cls, name: str, *_: object) -> None:
        cls.names.add(name)


def preload(modules: list[str]) -> None:
    sys.meta_path.append(Misses)
    for module in modules:
        importlib.import_module(module)
    sys.meta_path.remove(Misses)
    if threading.active_count() > 1:
        sys.exit("A library started a thread, which a fork would lose.")
    gc.freeze()


def would_differ(overlay: list[str]) -> bool:
    """Whether the libraries would have loaded otherwise with the overlay, say by finding an optional package."""
    names = {path.name for folder in overlay for path in Path(folder).glob("*")}
    return any(name.endswith(".pth") or name.partition(".")[0] in Misses.names for name in names)


def supervise(client: socket.socket, child: int) -> None:
    """Pass on the child's end. A client that hangs up was ended at its deadline, and so is the child."""
    while not (ended := os.waitpid(child, os.WNOHANG))[0]:
        if select.select([client], [], [], 0.005)[0]:
            with suppress(ProcessLookupError):
                os.killpg(child, signal.SIGKILL)
    with suppress(OSError):
        client.sendall(b"%d\n" % os.waitstatus_to_exitcode(ended[1]))


def serve(overlay: list[str], parent: int) -> Any:
    """Returns in a child, with the command to run."""
    with socket.socket(fileno=os.dup(0)) as listener:
        while os.getppid() == parent:
            if not select.select([listener], [], [], 1)[0]:
                continue
            with listener.accept()[0] as client:
                streams = socket.recv_fds(client, 1, 3)[1]
                with client.makefile("rb") as lines:
                    command = json.loads(lines.readline())
                if not would_differ(overlay):
                    client.sendall(b"started\n")
                    if not (child := os.fork()):
                        os.setsid()
                        for number, stream in enumerate(streams):
                            os.dup2(stream, number)
                            os.close(stream)
                        return command
                    supervise(client, child)
                for stream in streams:
                    os.close(stream)
    sys.exit()


def main() -> None:
    startup, parent = sys.modules["sitecustomize"], os.getppid()
    preload(sys.argv[2:])
    command = serve(startup.ORDERS["overlay"], parent)
    os.chdir(command["cwd"])
    sys.argv, sys.path[0] = command["argv"], str(Path(command["argv"][0]).resolve().parent)
    importlib.invalidate_caches()
    startup.add_overlay()
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main()
