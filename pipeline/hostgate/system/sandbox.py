"""What a child may see: its environment and its network."""

import os
import re
import shlex
import shutil
import socket
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from hostgate.system.process import run

SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"

# How this machine reaches its package registries. Only provisioning, builds and fetching get these.
_REGISTRY_VARIABLES = (
    *("http_proxy", "https_proxy", "no_proxy", "all_proxy"),
    *("ssl_cert_file", "ssl_cert_dir", "node_extra_ca_certs", "requests_ca_bundle", "curl_ca_bundle"),
    *("git_ssl_cainfo", "npm_config_registry", "npm_config_cafile", "npm_config_offline"),
    *("pip_cert", "pip_index_url", "pip_extra_index_url", "pip_default_timeout"),
    *("uv_default_index", "uv_index_url", "uv_index", "uv_native_tls", "uv_http_timeout", "uv_offline"),
)
_SECRET_VARIABLE = re.compile(r"HOSTGATE_(LIVE|BACKEND)_.*|.*_API_(KEY|URL)")
_withheld: dict[str, str] = {}


def withhold_secrets() -> None:
    """Take real keys and endpoints out of this process's environment, which git and the janitor inherit."""
    _withheld.update({name: os.environ.pop(name) for name in list(os.environ) if _SECRET_VARIABLE.fullmatch(name)})


def user_environment() -> dict[str, str]:
    return {**_withheld, **os.environ}


@dataclass(frozen=True)
class Isolation:
    name: str
    prefix: tuple[str, ...] = ()  # put before a command

    @property
    def private_ports(self) -> bool:
        return bool(self.prefix)


@cache
def isolation() -> Isolation:
    """A network namespace with loopback alone if this system allows one, and otherwise the refusing proxy."""
    if unshare := shutil.which("unshare"):
        # `-c` keeps the user's id: `-r` would make hosts take root's lock folders.
        enter = (unshare, "-cn", "--keep-caps", sys.executable, "-IS", str(Path(__file__).with_name("loopback.py")))
        if run([*enter, "true"], env={"PATH": SYSTEM_PATH}, cwd=Path("/"), timeout=30).ok:
            return Isolation("network namespace", enter)
    return Isolation("refusing proxy")


def base_environment(home: Path, *path: Path) -> dict[str, str]:
    """The whole environment of a child. Nothing is inherited."""
    (home / "tmp").mkdir(parents=True, exist_ok=True)
    return {
        "HOME": str(home),
        "TMPDIR": str(home / "tmp"),
        "PATH": os.pathsep.join([*map(str, path), SYSTEM_PATH]),
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "NO_COLOR": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
    }


def proxy_environment(proxy: str) -> dict[str, str]:
    """Sends all that is not for loopback to `proxy`, which refuses it."""
    names = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": "127.0.0.1,localhost,::1"}
    return {**names, **{name.upper(): value for name, value in names.items()}, "NODE_USE_ENV_PROXY": "1"}


def registry_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.lower() in _REGISTRY_VARIABLES}


def link_programs(folder: Path, programs: dict[str, Path]) -> Path:
    """Fill a PATH folder with exactly these programs, so that their neighbours stay out of reach."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, program in programs.items():
        link = folder / name
        link.unlink(missing_ok=True)
        if name.startswith("python"):
            # Python finds its virtual environment by the path that it was started under, which a link would hide.
            link.write_text(f'#!/bin/sh\nexec {shlex.quote(str(program))} "$@"\n', encoding="utf-8")
            link.chmod(0o755)
        else:
            link.symlink_to(program)
    return folder


def free_port() -> int:
    """A port that nothing listens on: it was bound and has just been closed."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def port_taken(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
