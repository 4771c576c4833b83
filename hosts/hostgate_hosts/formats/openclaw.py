"""OpenClaw plugins: an npm package with `openclaw.plugin.json`."""

import os
import re
from pathlib import Path

from hostgate.api.format import Reader, Survey, folder_reader, inside
from hostgate.core.artifact import Identity
from hostgate.core.model import Json
from hostgate_hosts.formats.code import JAVASCRIPT, check_skills, follow_imports, head
from hostgate_hosts.formats.manifests import declare, examine, fields, load, table, text, texts
from hostgate_hosts.formats.npm import PACKAGE, NpmFormat, mentions

MANIFEST = "openclaw.plugin.json"
_TYPESCRIPT = re.compile(r"\.[cm]?ts$")
_SLOTS = {"memory": "memory", "context-engine": "contextEngine"}
# The host drops these hooks unless the user grants access to the conversation.
_GRANTED_HOOKS = re.compile(
    rb"""['"`](before_(model_resolve|prompt_build|agent_(reply|finalize|run))|agent_(turn_prepare|end)"""
    rb"""|llm_(in|out)put)['"`]"""
)
_EXPORTED_ID = re.compile(r"""(?m)^export default (?:definePluginEntry\()?\{\s*id: *['"]([^'"]+)['"]\s*,""")


def _compiled(entry: str) -> list[str]:
    """Where the host looks for the JavaScript of a TypeScript entry. It installs no package that lacks it."""
    stem = _TYPESCRIPT.sub("", inside(entry) or entry)
    return [f"{base}.{end}" for base in (f"dist/{stem.removeprefix('src/')}", stem) for end in ("js", "mjs", "cjs")]


def _sources(tree: Path) -> bytes:
    survey, found = Survey(tree), []
    for folder, below, names in os.walk(tree):
        below[:] = [name for name in below if name not in ("node_modules", "test", "tests") and name[0] != "."]
        found += [head(survey, f"{folder}/{name}", 4 << 20) for name in names if name.endswith(JAVASCRIPT)]
    return b"\n".join(found)


class OpenClawFormat(NpmFormat):
    versioned = (PACKAGE, MANIFEST)
    package_takes_bom = False

    def identify(self, read: Reader) -> Identity | None:
        if (manifest := load(read, MANIFEST, json5=True)) is None:
            return None
        version = text(load(read, PACKAGE), "version") or text(manifest, "version")
        listed = table(manifest, "contracts").get("tools")
        tools = tuple(tool for tool in listed if isinstance(tool, str)) if isinstance(listed, list) else ()
        return Identity(id=text(manifest, "id"), version=version, tools=tools)

    def claims(self, read: Reader) -> bool:
        return read(MANIFEST) is not None or mentions(read, rb'"openclaw"\s*:\s*\{\s*"extensions"')

    def survey(self, survey: Survey) -> None:
        index = next(filter(survey.exists, (f"index{suffix}" for suffix in JAVASCRIPT)), None)
        if survey.exists(PACKAGE) or not index:
            super().survey(survey)
            return
        survey.warn(
            "path-missing", PACKAGE, "OpenClaw loads the folder as it is, but it cannot be packed. Add this file."
        )
        if (manifest := examine(survey, MANIFEST, json5=True)) is not None:
            self._survey_manifest(survey, manifest)
        follow_imports(survey, index)

    def survey_package(self, survey: Survey, package: Json) -> None:
        survey.need(PACKAGE, MANIFEST)
        manifest = examine(survey, MANIFEST, json5=True)
        if manifest is not None:
            self._survey_manifest(survey, manifest)
        lists = {"extensions": list, "runtimeExtensions": list}
        known = fields(survey, PACKAGE, table(package, "openclaw"), lists, "extensions", at="openclaw.")
        entries = texts(survey, PACKAGE, "openclaw.extensions", known.get("extensions"))
        runtime = texts(survey, PACKAGE, "openclaw.runtimeExtensions", known.get("runtimeExtensions"))
        if known.get("extensions") == [] or (runtime and len(runtime) != len(entries)):
            message = "`openclaw.extensions` needs an entry, and `runtimeExtensions` as many or none. Correct them."
            survey.error("field-invalid", PACKAGE, message)
        setup = text(table(package, "openclaw"), "runtimeSetupEntry") or text(table(package, "openclaw"), "setupEntry")
        for entry in [*(runtime or entries), *filter(None, [setup])]:
            found = survey.need(PACKAGE, *(_compiled(entry) if _TYPESCRIPT.search(entry) else [entry]))
            follow_imports(survey, found)
            source = head(survey, found, 4 << 20).decode(errors="replace") if found and len(entries) == 1 else ""
            exported = _EXPORTED_ID.search(source)
            if found and exported and (wanted := text(manifest, "id").strip()) and exported[1] != wanted:
                message = f"It exports the id '{exported[1]}', and {MANIFEST} says '{wanted}'."
                survey.error("id-mismatch", found, f"{message} OpenClaw does not load it. Make them equal.")

    def _survey_manifest(self, survey: Survey, manifest: Json) -> None:
        fields(survey, MANIFEST, manifest, {"id": str, "configSchema": dict}, "id", "configSchema")
        fields(survey, MANIFEST, table(manifest, "contracts"), {"tools": list}, at="contracts.")
        declare(survey, MANIFEST, manifest)
        settings = table(manifest, "configSchema", "properties")
        survey.declarations.append((MANIFEST, {key: table(settings, key).get("default") for key in settings}))
        for folder in texts(survey, MANIFEST, "skills", manifest.get("skills")):
            check_skills(survey, survey.need(MANIFEST, folder, optional="node_modules/" in folder))

    def host_config(self, tree: Path, identity: Identity) -> Json:
        kind = table(load(folder_reader(tree), MANIFEST, json5=True)).get("kind")
        kinds, source = kind if isinstance(kind, list) else [kind], _sources(tree)
        plugins: Json = {}
        if slots := {slot: identity.id for name, slot in _SLOTS.items() if name in kinds}:
            if "contextEngine" in slots and (engine := re.search(rb"""ContextEngine\(\s*['"]([\w.@/-]+)""", source)):
                slots["contextEngine"] = engine[1].decode()
            plugins["slots"] = slots
        if _GRANTED_HOOKS.search(source):
            plugins["entries"] = {identity.id: {"hooks": {"allowConversationAccess": True}}}
        return {"plugins": plugins} if plugins else {}
