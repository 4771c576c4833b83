"""A plugin's own settings file, in the format that its name gives."""

import json
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomli_w
import yaml

from hostgate.core.model import Json
from hostgate.system.files import write_atomic

_Codec = tuple[Callable[[str], Any], Callable[[Json], str]]
_CODECS: dict[str, _Codec] = {
    ".toml": (tomllib.loads, tomli_w.dumps),
    ".yaml": (yaml.safe_load, yaml.safe_dump),
    ".yml": (yaml.safe_load, yaml.safe_dump),
}
_JSON: _Codec = (json.loads, json.dumps)


def write_settings(path: Path, settings: Json) -> None:
    write_atomic(path, _CODECS.get(path.suffix, _JSON)[1](settings))


def read_settings(path: Path) -> Json | None:
    try:
        settings = _CODECS.get(path.suffix, _JSON)[0](path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, yaml.YAMLError):
        return None
    return settings if isinstance(settings, dict) else None
