"""The Python environment that a host is installed in. It is only ever read."""

import re
from pathlib import Path

from hostgate.core.errors import InputError
from hostgate.core.host import Installation
from hostgate.core.model import Model
from hostgate.system.toolbox import Toolbox

_DESCRIBE = """
import importlib.metadata as metadata, importlib.util, json, platform, re, sys
packages, unpublished = {}, set()
for found in metadata.distributions():
    name = re.sub(r"[-_.]+", "-", found.metadata["Name"] or "").lower()
    if name and name not in packages:
        packages[name] = found.version
        if found.read_text("direct_url.json"):
            unpublished.add(name)
origins = {name: spec.origin for name in sys.argv[1:] if (spec := importlib.util.find_spec(name)) and spec.origin}
print(json.dumps({
    "python": sys.executable, "prefix": sys.prefix, "version": platform.python_version(),
    "packages": dict(sorted(packages.items())), "unpublished": sorted(unpublished), "origins": origins,
}))
"""


class Interpreter(Model):
    python: Path
    prefix: Path
    version: str
    packages: dict[str, str]  # normalised name: version
    unpublished: tuple[str, ...]  # the packages that came from a file or a checkout
    origins: dict[str, Path]  # of the modules that were asked for and found

    @property
    def details(self) -> dict[str, str]:
        return {"interpreter": self.model_dump_json()}

    @classmethod
    def of(cls, installation: Installation) -> "Interpreter":
        return cls.model_validate_json(installation.details["interpreter"])


def python_of(script: Path) -> Path:
    """The interpreter of a console script. It stays unresolved: the base Python lacks the environment's packages."""
    try:
        with script.open("rb") as file:
            first = file.readline(4096).decode(errors="replace")
    except OSError as error:
        raise InputError(f"Cannot read {script}: {error.strerror}. Give the path of the host's command.") from None
    named = re.match(r"#!(/.*/python[\d.]*)\s", first)
    # Installers start a script through /bin/sh when the interpreter's path is long or has a space.
    python = Path(named[1]) if named else script.resolve().with_name("python")
    if not python.is_file():
        raise InputError(
            f"{script} is not the script of a Python environment: there is no {python}. "
            "Give the command in the `bin` folder of the host's own environment, not a wrapper around it."
        )
    return python


def describe(tools: Toolbox, script: Path, module: str) -> Interpreter:
    """The environment of a host's command. `module` is in its `origins` if it can be imported there."""
    answer = tools.probe([python_of(script), "-c", _DESCRIBE, module, "certifi"])
    return Interpreter.model_validate_json(answer.splitlines()[-1])
