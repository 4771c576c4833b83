"""Reading and editing manifests."""

import json
import re
import tomllib
from pathlib import Path

import yaml

from hostgate.api.format import Reader
from hostgate.core.model import Json


def load(read: Reader, name: str) -> Json | None:
    """A JSON, TOML or YAML manifest. None if it is absent, and ValueError if it is broken."""
    if (data := read(name)) is None:
        return None
    try:
        text = data.decode("utf-8-sig")
        if name.endswith(".json"):
            manifest = json.loads(text)
        else:
            # BaseLoader keeps `version: 1.10` the text that it is.
            manifest = tomllib.loads(text) if name.endswith(".toml") else yaml.load(text, yaml.BaseLoader)
    except (ValueError, yaml.YAMLError) as error:
        raise ValueError(f"{name} cannot be parsed: {error}") from None
    if not isinstance(manifest, dict):
        raise ValueError(f"{name} must hold a table of keys and values")
    return manifest


def table(manifest: Json | None, *keys: str) -> Json:
    """The table at a path of keys, or an empty one."""
    found: object = manifest
    for key in keys:
        found = found.get(key) if isinstance(found, dict) else None
    return found if isinstance(found, dict) else {}


def set_version(path: Path, version: str) -> None:
    """Change the version of a manifest, if it exists and declares one."""
    if not path.is_file():
        return
    text = path.read_text(encoding="utf-8-sig")
    if path.suffix == ".json":
        manifest = json.loads(text)
        text = json.dumps(manifest | {"version": version}, indent=2) if "version" in manifest else text
    else:
        text = re.sub(r"(?m)^(version\s*[:=]\s*).*$", rf'\g<1>"{version}"', text, count=1)
    path.write_text(text, encoding="utf-8")
