"""Raven plugins: a wheel with `raven-plugin.toml` in the package that its entry point names, or a plain folder."""

import configparser
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from packaging.version import InvalidVersion, Version

from hostgate.api.format import Packing, Reader, finding, folder_reader
from hostgate.core.artifact import Finding, Identity
from hostgate.core.model import Json
from hostgate.system.archive import shippable, write_zip
from hostgate.system.packing import python_wheel
from hostgate_hosts.formats.manifests import load, set_version, table

MANIFEST = "raven-plugin.toml"
PROJECT = "pyproject.toml"
GROUP = "raven.plugins"
KINDS = ("tools", "memory_backends", "context_segments")

_FACTORY = re.compile(r"([A-Za-z_][\w.]*):([A-Za-z_]\w*)")
_TRUE, _FALSE = ("1", "1.0", "true", "t", "yes", "y", "on"), ("0", "0.0", "false", "f", "no", "n", "off")


def contributions(plugin: Json, kind: str) -> list[Json]:
    listed = table(plugin, "contributes").get(kind)
    return [entry for entry in listed if isinstance(entry, dict)] if isinstance(listed, list) else []


def _folders(entry_points: Iterable[object]) -> list[str]:
    return [str(value).partition(":")[0].strip().replace(".", "/") for value in entry_points]


def _declared(read: Reader) -> list[str]:
    """The package folders that a source tree's entry points name."""
    return _folders(table(load(read, PROJECT), "project", "entry-points", GROUP).values())


def _candidates(read: Reader) -> Iterator[str]:
    yield MANIFEST
    for folder in _declared(read):
        yield from (f"{folder}/{MANIFEST}", f"src/{folder}/{MANIFEST}")


def _manifest_name(read: Reader) -> str | None:
    return next((name for name in _candidates(read) if read(name) is not None), None)


def plugin_table(read: Reader) -> Json | None:
    """`[plugin]`, or None without a manifest."""
    if (name := _manifest_name(read)) is None:
        return None
    if not isinstance(plugin := table(load(read, name)).get("plugin"), dict):
        raise ValueError(f"{name} has no [plugin] table")
    return plugin


def dist_info(unpacked: Path) -> Path | None:
    return next(iter(sorted(unpacked.glob("*.dist-info"))), None)


def _registered(info: Path) -> list[str]:
    """The package folders that a wheel's entry points name."""
    points = configparser.ConfigParser(delimiters="=", interpolation=None, strict=False)
    try:
        points.read(info / "entry_points.txt", encoding="utf-8")
    except configparser.Error as error:
        raise ValueError(f"{info.name}/entry_points.txt cannot be parsed: {error}") from None
    return _folders(points[GROUP].values()) if GROUP in points else []


def _wheel_of(tree: Path) -> Path | None:
    """The `.dist-info` of the unpacked wheel that holds this package."""
    for parent in tree.parents:
        if not (name := tree.relative_to(parent)).parts[0].isidentifier():
            break
        for info in sorted(parent.glob("*.dist-info")):
            record = info / "RECORD"
            if record.is_file() and f"{name}/{MANIFEST},".encode() in record.read_bytes():
                return info
    return None


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value)


def _schema_errors(plugin: Json) -> Iterator[str]:
    for key in ("id", "version"):
        if not _is_text(plugin.get(key)):
            yield f"`{key}` must be a string that is not empty"
    for key, kind, noun in (
        *((key, str, "string") for key in ("display_name", "raven")),
        *((key, dict, "table") for key in ("contributes", "config_schema")),
    ):
        if key in plugin and not isinstance(plugin[key], kind):
            yield f"`{key}` must be a {noun}"
    for key in ("bundled", "enabled_by_default"):
        if str(plugin.get(key, False)).lower() not in _TRUE + _FALSE:
            yield f"`{key}` must be true or false"
    for name in KINDS:
        entries = contributions(plugin, name)
        if table(plugin, "contributes").get(name, []) != entries:
            yield f"`{name}` must be written as [[plugin.contributes.{name}]] tables"
        for entry in entries:
            if not _is_text(entry.get("name")):
                yield f"each of `{name}` needs a `name`"
            if not _FACTORY.fullmatch(str(entry.get("factory"))):
                yield f"a factory must read 'module.path:callable', not {entry.get('factory')!r}"
        counts = Counter(str(entry.get("name")) for entry in entries)
        yield from (f"`{name}` has the name '{twice}' twice" for twice, count in counts.items() if count > 1)


def _factory_findings(factory: str, roots: list[Path], manifest: str) -> Iterator[Finding]:
    module, _, name = factory.partition(":")
    stem, top = module.replace(".", "/"), module.partition(".")[0]
    files = [root / f"{stem}{end}" for root in roots for end in ("/__init__.py", ".py")]
    if source := next((file for file in files if file.is_file()), None):
        # The name may be bound in any way, so only one that the module cannot have is reported.
        if not re.search(rf"\b({name}|__getattr__|globals)\b|import\s+\*".encode(), source.read_bytes()):
            yield finding("factory-missing", manifest, f"{module} has no '{name}'. Correct the factory.")
    elif not any(any(root.glob(f"{stem}.*.so")) for root in roots):
        own = any((root / top).is_dir() for root in roots)
        message = f"The factory {factory} names a module that is not shipped. Ship it, or correct the name."
        yield finding("path-missing", manifest, message, error=own)  # else a dependency's


def _same_version(one: str, other: str) -> bool:
    try:
        return Version(one) == Version(other)
    except InvalidVersion:
        return one == other


def _package_findings(tree: Path, plugin: Json, manifest: str) -> Iterator[Finding]:
    if info := _wheel_of(tree):
        roots, version = [info.parent], info.stem.rpartition("-")[2]
        if tree.relative_to(info.parent).as_posix() not in _registered(info):
            fix = f'Name this package under [project.entry-points."{GROUP}"].'
            yield finding("entry-point-missing", manifest, f"Raven would never find the installed wheel. {fix}")
    else:
        read = folder_reader(tree)
        roots = [tree, tree / "src"] if _declared(read) else [tree]
        version = str(table(load(read, PROJECT), "project").get("version", ""))
    if version and not _same_version(version, plugin["version"]):
        message = f"The manifest has version {plugin['version']}, and the package {version}. Make them equal."
        yield finding("version-mismatch", manifest, message)
    for factory in dict.fromkeys(entry["factory"] for kind in KINDS for entry in contributions(plugin, kind)):
        yield from _factory_findings(factory, roots, manifest)


class RavenFormat:
    def identify(self, read: Reader) -> Identity | None:
        if (plugin := plugin_table(read)) is None:
            return None
        tools = tuple(str(tool["name"]) for tool in contributions(plugin, "tools") if "name" in tool)
        return Identity(id=str(plugin.get("id", "")), version=str(plugin.get("version", "")), tools=tools)

    def pack(self, packing: Packing) -> Path:
        read = folder_reader(packing.package)
        # A manifest at the top is a plain folder's, unless an entry point says that a wheel is built from it.
        if read(MANIFEST) is None or _declared(read):
            return python_wheel(packing.tools, packing.package, packing.into)
        return write_zip(packing.into / "plugin.zip", dict(shippable(packing.package, packing.repository)))

    def tree(self, unpacked: Path) -> Path:
        if (unpacked / MANIFEST).is_file() or not (info := dist_info(unpacked)):
            return unpacked
        manifests = sorted(unpacked.rglob(MANIFEST))
        named = [unpacked / folder / MANIFEST for folder in _registered(info)]
        return next((path.parent for path in (*named, *manifests) if path in manifests), unpacked)

    def reversion(self, package: Path, version: str) -> None:
        for name in (PROJECT, *_candidates(folder_reader(package))):
            if (package / name).resolve().is_relative_to(package.resolve()):
                set_version(package / name, version)

    def check(self, tree: Path) -> Iterator[Finding]:
        read, manifest = folder_reader(tree), MANIFEST
        try:
            manifest = _manifest_name(read) or MANIFEST
            if (plugin := plugin_table(read)) is None:
                yield finding("path-missing", manifest, "There is no manifest. Put it in the entry point's package.")
                return
            errors = list(_schema_errors(plugin))
            if (tree / manifest).read_bytes().startswith(b"\xef\xbb\xbf"):
                errors.append("it starts with a byte order mark")
            for error in errors:
                yield finding("manifest-invalid", manifest, f"Raven skips this plugin: {error}. Correct that.")
            if errors:
                return
            if str(plugin.get("enabled_by_default")).lower() not in _TRUE:
                yield finding("never-enabled", manifest, "Raven skips this plugin. Set `enabled_by_default = true`.")
            yield from _package_findings(tree, plugin, manifest)
        except ValueError as error:
            yield finding("manifest-invalid", manifest, f"{error}. Correct that.")
