"""What makes OpenClaw start sooner and changes neither its tools nor a verdict."""

from pathlib import Path

from hostgate.core.host import Installation

# Otherwise each start and each reload asks every bundled provider for its models.
CONFIG = {"models": {"mode": "replace"}}


def environment(cache: Path) -> dict[str, str]:
    return {
        "NODE_COMPILE_CACHE": str(cache / "compiled"),
        # One process in place of a launcher and its child.
        "OPENCLAW_NO_RESPAWN": "1",
        "OPENCLAW_PACKAGED_COMPILE_CACHE_RESPAWNED": "1",
    }


def command(installation: Installation) -> list[str | Path]:
    """OpenClaw with a short cut for its own imports, if it is the npm package and not a wrapper around that."""
    main = installation.executable.resolve()
    if main.name != "openclaw.mjs":
        return [installation.executable]
    return [installation.programs["node"], Path(__file__).with_name("launch.mjs"), main]
