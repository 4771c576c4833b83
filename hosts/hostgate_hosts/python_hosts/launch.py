"""Starting a Python host: with the overlay, and with the speed levers unless the run is `--fresh`."""

import json
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace

from hostgate.system.cache import cache_root
from hostgate.system.process import Result
from hostgate.system.profile import Profile
from hostgate_hosts.python_hosts import forking, overlay
from hostgate_hosts.python_hosts.interpreter import Interpreter


def prepare(profile: Profile) -> None:
    (profile.root / "startup").mkdir()
    shutil.copy(forking.STARTUP / "sitecustomize.py", profile.root / "startup")
    if profile.speed and (certifi := Interpreter.of(profile.installation).origins.get("certifi")):
        # Each HTTP client parses the whole bundle, though a turn reaches nothing but loopback.
        bundle = certifi.with_name("cacert.pem")
        if bundle.is_file() and (first := re.search(rb"(?s)-----BEGIN.*?END CERTIFICATE-----\n", bundle.read_bytes())):
            (profile.root / "startup/one-ca.pem").write_bytes(first[0])


def environment(profile: Profile, *, stop_threads: Sequence[str] = ()) -> dict[str, str]:
    startup, prefix = profile.root / "startup", profile.installation.prefix
    compiled = prefix.is_relative_to(cache_root())
    orders = {
        "prefix": str(prefix),
        "root": str(profile.root),
        "overlay": [str(overlay.plugin_folder(profile)), str(overlay.dependency_folder(profile))],
        "quick": bool(profile.speed),
        "bytecode": str(profile.speed / "bytecode") if profile.speed and not compiled else "",
        "stop_threads": stop_threads,
    }
    variables = {
        "HOSTGATE_PYTHON": json.dumps(orders),
        "PYTHONPATH": os.pathsep.join(filter(None, [str(startup), profile.env.get("PYTHONPATH")])),
    }
    if (startup / "one-ca.pem").exists() and "SSL_CERT_FILE" not in profile.env:
        variables["SSL_CERT_FILE"] = str(startup / "one-ca.pem")
    return variables


def run(
    profile: Profile, arguments: Sequence[str], env: Mapping[str, str], preload: Sequence[str], *, light: bool = False
) -> Result:
    """Run the host's command. `preload` names libraries that read nothing of the profile when they are imported.

    A `light` command needs few of them. It runs cold, while the fork server gets ready for the turn that follows.
    """
    python = Interpreter.of(profile.installation).python
    # A target's own PYTHONPATH could put a plugin's code among the libraries.
    forks = profile.speed and "PYTHONPATH" not in profile.env
    prefix = forking.prefix(profile, python, preload, {**profile.env, **env}) if forks else []
    command = [str(profile.installation.executable), *arguments]
    return replace(profile.run(command if light else [*prefix, *command], env=env), argv=tuple(command))
