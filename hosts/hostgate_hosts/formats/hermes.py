"""Hermes plugins: a folder with `plugin.yaml`."""

import re
from pathlib import Path

from hostgate.api.format import Packing, Reader, Survey, Surveyor
from hostgate.core.artifact import Identity
from hostgate.system.archive import shippable, write_zip
from hostgate_hosts.formats.code import follow_imports, head
from hostgate_hosts.formats.manifests import declare, examine, fields, load, named, set_version, table

MANIFEST = "plugin.yaml"
ENTRY = "__init__.py"
_OWN_KEYS = re.compile(rb"(?m)^(provides_tools|provides_hooks|pip_dependencies|requires_env|manifest_version):")


class HermesFormat(Surveyor):
    def identify(self, read: Reader) -> Identity | None:
        return named(load(read, MANIFEST))

    def claims(self, read: Reader) -> bool:
        """Helm and others also have a plugin.yaml, so the name alone is not enough."""
        if (manifest := read(MANIFEST)) is None:
            return False
        foreign = re.search(rb"(?m)^(command|platformCommand|apiVersion|usage|runtime):", manifest)
        return read(ENTRY) is not None or bool(_OWN_KEYS.search(manifest)) or not foreign

    def pack(self, packing: Packing) -> Path:
        return write_zip(packing.into / "plugin.zip", dict(shippable(packing.package, packing.repository)))

    def tree(self, unpacked: Path) -> Path:
        return unpacked

    def reversion(self, package: Path, version: str) -> None:
        for name in (MANIFEST, "pyproject.toml"):
            set_version(package / name, version)

    def survey(self, survey: Survey) -> None:
        if (manifest := examine(survey, MANIFEST)) is not None:
            known = fields(survey, MANIFEST, manifest, {"name": str, "version": str, "manifest_version": str}, "name")
            if re.search(r"[/\\]|\.\.", name := known.get("name", "")):
                survey.error("id-invalid", MANIFEST, f"Hermes refuses the name '{name}'. Use no slash and no '..'.")
            if not (known.get("manifest_version") or "1").isdecimal():
                survey.error("field-invalid", MANIFEST, "`manifest_version` must be a whole number. Set it to 1.")
            declare(survey, MANIFEST, manifest)
            survey.declarations.append((MANIFEST, manifest))
        declare(survey, "pyproject.toml", table(examine(Survey(survey.tree), "pyproject.toml"), "project"))
        follow_imports(survey, survey.need(MANIFEST, ENTRY))
        source = head(survey, ENTRY, 1 << 20).decode(errors="replace")
        if ".register_memory_provider(" in source and not re.search("register_memory_p|MemoryProvider", source[:8192]):
            message = "Hermes finds a memory provider by the first 8,192 characters. Name MemoryProvider near the top."
            survey.error("provider-hidden", ENTRY, message)
        if any(re.search(rb"""['"]node['"]""", head(survey, path)) for path in survey.needed):
            survey.starts("node", required=False)
        # A provider that misses its program says that it is not available, and Hermes then drops it in silence.
        for path in survey.tree.glob("*.py"):
            for name in re.findall(rb"""\bwhich\(['"]([\w.-]+)['"]\)""", head(survey, path.name, 1 << 20)):
                survey.starts(name.decode(), required=".register_memory_provider(" in source)
