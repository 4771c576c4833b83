"""What makes OpenClaw start sooner and changes neither its tools nor a verdict."""

from pathlib import Path

from hostgate.core.host import Installation

# Otherwise each start and each reload asks every bundled provider for its models.
CONFIG = {"models": {"mode": "replace"}}
_NODE_FLAGS = (
    "--no-lazy",  # so that the compile cache holds the functions too
    # A start does little but allocate, and other hosts need the cores that a concurrent collector would take.
    "--single-threaded-gc",
    "--no-flush-bytecode",
    "--initial-old-space-size=1000",
    "--min-semi-space-size=32",
    "--max-semi-space-size=32",
)


def environment(cache: Path) -> dict[str, str]:
    return {
        "NODE_COMPILE_CACHE": str(cache / "compiled"),
        # One process in place of a launcher and its child.
        "OPENCLAW_NO_RESPAWN": "1",
        "OPENCLAW_PACKAGED_COMPILE_CACHE_RESPAWNED": "1",
    }


def command(installation: Installation) -> list[str | Path]:
    """OpenClaw under the launcher, if it is the npm package and not a wrapper around that."""
    main = installation.executable.resolve()
    if main.name != "openclaw.mjs":
        return [installation.executable]
    return [installation.programs["node"], *_NODE_FLAGS, Path(__file__).with_name("launch.mjs"), main]
