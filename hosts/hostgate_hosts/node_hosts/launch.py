"""Starting a host that is a Node script: with the speed levers unless the run is `--fresh`."""

from pathlib import Path

from hostgate.core.model import digest
from hostgate.system.files import lines
from hostgate.system.process import Argv
from hostgate.system.profile import Profile

_LAUNCHER = Path(__file__).with_name("launch.cjs")
_FLAGS = (
    "--no-flush-bytecode",  # or the compile cache would lack what ran early
    # A start does little but allocate, and other hosts need the cores that a concurrent collector would take.
    "--single-threaded-gc",
    "--initial-old-space-size=1000",
    "--min-semi-space-size=32",
    "--max-semi-space-size=32",
)


def command(profile: Profile, launcher: Path = _LAUNCHER) -> Argv:
    """The host's command. A wrapper around the script, which the user may bring, is run as it is."""
    executable = profile.installation.executable
    script = executable.resolve()
    if not profile.speed or next(lines(script), "") != "#!/usr/bin/env node":
        return [executable]
    cache = profile.speed / f"compiled-{digest(script)[:8]}"
    return [profile.installation.programs["node"], *_FLAGS, launcher, cache, script]
