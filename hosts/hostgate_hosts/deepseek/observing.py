"""The headless profile prints neither its log nor what it loaded. A row of the driver's own reports both."""

import re
from pathlib import Path

from hostgate.core.host import Inspection, McpServer
from hostgate.core.model import Json
from hostgate.core.text import excerpt
from hostgate.system.files import grep
from hostgate_hosts.deepseek.layers import inserted, runs

_SERVICE = "hostgateObserver"


def overlay(folder: Path, report: Path, patches: list[Json]) -> list[Json]:
    """Adds the observer. Rows start concurrently, so a plugin's rows wait for it, or their first lines get lost."""
    needs = {row["id"]: row.get("inject") for row in inserted(patches) if "id" in row}
    needs |= {patch["id"]: patch["inject"] for patch in patches if patch.get("id") in needs and "inject" in patch}
    observer = {"id": "hostgate-observer", "name": str(folder / "observer.mjs"), "config": {"report": str(report)}}
    return [
        {"insert": [observer]},
        *(
            {"id": row, "inject": {**own, _SERVICE: None} if isinstance(own, dict) else [*(own or ()), _SERVICE]}
            for row, own in needs.items()
        ),
    ]


def refusal(stderr: str) -> str:
    """Why the harness did not start, without the source line and the stack that Node prints around it."""
    said = re.search(r"^(Error: )?dsh: .*(\n(?!\s+at ).+)*", stderr, re.MULTILINE)
    return excerpt(said[0] if said else stderr or "the harness ended before it created an agent", 1000)


def _server(config: Json, log: Path) -> McpServer:
    # The client logs nothing for a first attempt that works.
    label = re.escape(f"mcp-client({config['serverName']}): ")
    changes = list(grep(log, re.compile(f"{label}(connection|tool registration failed|giving up|reconnected)")))
    return McpServer(
        config["serverName"],
        "failed" if changes and "): reconnected" not in changes[-1] else "connected",
        argv=(config["command"], *config.get("args", ())) if config.get("command") else (),
        env=config["env"],
        cwd=Path(config["cwd"]) if config.get("cwd") else None,
    )


def inspection(report: Json, package: str, rows: list[Json], log: Path) -> Inspection:
    """Loaded means that Cordis holds a row of the package's as active, and none as anything else but disabled."""
    if not rows:
        return Inspection(loaded=False, detail=f"no row of the profile loads {package}")
    names = {row.get("name") for row in rows}
    ids = {row.get("id") for row in rows}
    entries = [e for e in report["entries"] if e["name"] in names and (e["id"] in ids or None in ids)]
    code = [entry for entry in entries if runs(entry, package)] or entries
    loaded = any(e["state"] == "active" for e in code) and all(e["state"] in ("active", "disabled") for e in entries)
    detail = ", ".join(f"row {entry['id']} is {entry['state']}" for entry in entries)
    servers = tuple(_server(entry["mcp"], log) for entry in entries if entry.get("mcp"))
    return Inspection(loaded, detail or f"the profile does not list the bundle {package}", servers)
