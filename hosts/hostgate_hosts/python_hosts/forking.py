"""Fork servers, which spare each command of a Python host the import of its largest libraries.

There is one for each environment, so a command has its own variables from the first import on.
"""

import atexit
import os
import socket
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from hostgate.core.model import digest
from hostgate.system import janitor, process
from hostgate.system.profile import Profile

STARTUP = Path(__file__).with_name("startup")
MAX_SERVERS = 3  # each holds up to 200 MB
_MAX_ADDRESS = 100

_servers: dict[str, ExitStack] = {}  # the one used last comes last


def _start(profile: Profile, python: Path, modules: Sequence[str], env: Mapping[str, str], address: Path) -> ExitStack:
    stack = ExitStack()
    atexit.register(stack.close)
    argv: process.Argv = [python, STARTUP / "fork_server.py", "--hostgate-fork-server", *modules]
    # Libraries note at import what kind of stream they write to, and a turn's streams are files.
    with socket.socket(socket.AF_UNIX) as listener, tempfile.TemporaryFile() as out:
        listener.bind(str(address))
        stack.callback(address.unlink, missing_ok=True)
        listener.listen()
        server = stack.enter_context(
            process.spawn(argv, env=env, cwd=profile.workspace, stdin=listener.fileno(), stdout=out, stderr=out)
        )
    janitor.HELPERS.add(server.pid)
    stack.callback(janitor.HELPERS.discard, server.pid)
    return stack


def prefix(profile: Profile, python: Path, modules: Sequence[str], env: Mapping[str, str]) -> process.Argv:
    """What to put before a console script of `python` to have it forked. Nothing where that cannot be done."""
    key = digest(python, modules, env)
    address = profile.root.with_name(f"fork-{key[:8]}")
    # On macOS, system libraries crash in a forked child.
    if sys.platform != "linux" or len(os.fsencode(address)) > _MAX_ADDRESS:
        return []
    _servers[key] = _servers.pop(key) if key in _servers else _start(profile, python, modules, env, address)
    if len(_servers) > MAX_SERVERS:
        _servers.pop(next(iter(_servers))).close()
    return [python, "-IBS", STARTUP / "fork_client.py", address]
