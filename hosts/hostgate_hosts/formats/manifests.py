"""Reading and editing manifests."""

import codecs
import json
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from hostgate.api.format import Reader, Survey
from hostgate.core.artifact import Identity
from hostgate.core.model import Json

MAX_MANIFEST_BYTES = 8 << 20
Kinds = type | tuple[type, ...]
_KINDS = {str: "text", dict: "a table", list: "a list", int: "a whole number", float: "a number", bool: "true or false"}


def _json(text: str, *, json5: bool) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        if not json5:
            raise
    from json5 import loads  # slow to import and to run

    return loads(text)


def parse(name: str, data: bytes, *, json5: bool = False) -> Any:
    if len(data) > MAX_MANIFEST_BYTES:
        raise ValueError(f"{name} is larger than 8 MiB, the limit for a manifest")
    try:
        source = data.decode("utf-8-sig")
        if name.endswith((".yaml", ".yml")):
            # BaseLoader keeps `version: 1.10` the text that it is, and takes any tag.
            return yaml.load(source, yaml.BaseLoader)
        return tomllib.loads(source) if name.endswith(".toml") else _json(source, json5=json5)
    except UnicodeDecodeError:
        raise ValueError(f"{name} is not saved as UTF-8") from None
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        # YAML errors quote the line, which may hold a credential.
        cause = " ".join(line.strip() for line in str(error).splitlines() if not line.startswith("    "))
        raise ValueError(f"{name} cannot be parsed: {cause}") from None


def load(read: Reader, name: str, *, json5: bool = False) -> Json | None:
    """A JSON, TOML or YAML manifest. None if it is absent, and ValueError if it is broken."""
    if (data := read(name)) is None:
        return None
    if not isinstance(manifest := parse(name, data, json5=json5), dict):
        raise ValueError(f"{name} must hold a table of keys and values")
    return manifest


def examine(survey: Survey, name: str, *, bom: bool = True, json5: bool = False, kind: type = dict) -> Any:
    """A manifest as the host would read it, or None. `bom` is whether the host takes a byte-order mark."""
    if not survey.exists(name):
        return None
    if not (survey.tree / name).is_file():
        survey.error("manifest-invalid", name, "This must be a file. Name the file itself.")
        return None
    with (survey.tree / name).open("rb") as file:
        data = file.read(MAX_MANIFEST_BYTES + 1)
    if not bom and data.startswith(codecs.BOM_UTF8):
        survey.error("manifest-bom", name, "The host refuses this file's byte-order mark. Save it as UTF-8 with none.")
    try:
        manifest = parse(name, data, json5=json5)
    except ValueError as error:
        survey.error("manifest-invalid", name, f"{error}. Correct the file.")
        return None
    return manifest if expect(survey, name, "the whole file", manifest, kind) else None


def expect(survey: Survey, file: str, what: str, value: object, kinds: Kinds) -> bool:
    kinds = kinds if isinstance(kinds, tuple) else (kinds,)
    if type(value) not in kinds:
        wanted, found = " or ".join(_KINDS[kind] for kind in kinds), _KINDS.get(type(value), "null")
        survey.error("field-invalid", file, f"The host needs {what} to be {wanted}, and it is {found}. Change it.")
    return type(value) in kinds


def fields(survey: Survey, file: str, given: Json, kinds: Mapping[str, Kinds], *required: str, at: str = "") -> Json:
    """Those of the fields that are set and have the right type. The others are findings."""
    for key in required:
        if given.get(key) in (None, ""):
            survey.error("field-missing", file, f"The host needs `{at}{key}`. Add it.")
    present = {key: given[key] for key in kinds if given.get(key) is not None}
    return {key: value for key, value in present.items() if expect(survey, file, f"`{at}{key}`", value, kinds[key])}


def texts(survey: Survey, file: str, what: str, value: object) -> list[str]:
    """One text or a list of them, as a list."""
    items: list[Any] = value if isinstance(value, list) else [] if value is None else [value]
    return [item for item in items if expect(survey, file, f"each of `{what}`", item, str)]


def text(manifest: Json | None, key: str) -> str:
    value = table(manifest).get(key)
    return str(value) if isinstance(value, str | int | float) else ""


def named(manifest: Json | None) -> Identity | None:
    return None if manifest is None else Identity(id=text(manifest, "name"), version=text(manifest, "version"))


def declare(survey: Survey, file: str, manifest: Json | None) -> None:
    """Note the version and the repository that a manifest gives. 0.0.0 stands for no version."""
    if (version := text(manifest, "version")) not in ("", "0.0.0"):
        survey.versions[file] = version
    if address := text(manifest, "repository") or text(table(manifest, "repository"), "url"):
        survey.addresses.append(address)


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
    source = path.read_text(encoding="utf-8-sig")
    if path.suffix == ".json":
        manifest = table(_json(source, json5=True))
        source = json.dumps(manifest | {"version": version}, indent=2) if "version" in manifest else source
    else:
        source = re.sub(r"(?m)^(version\s*[:=]\s*).*$", rf'\g<1>"{version}"', source, count=1)
    path.write_text(source, encoding="utf-8")
