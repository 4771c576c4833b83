"""What makes OpenClaw start sooner and changes neither its tools nor a verdict."""

from pathlib import Path


def environment(cache: Path) -> dict[str, str]:
    return {
        "NODE_COMPILE_CACHE": str(cache / "compiled"),
        # One process in place of a launcher and its child.
        "OPENCLAW_NO_RESPAWN": "1",
        "OPENCLAW_PACKAGED_COMPILE_CACHE_RESPAWNED": "1",
    }
