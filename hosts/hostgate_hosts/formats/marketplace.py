"""What the formats that install from a marketplace share. They ship as a zip of a marketplace with one plugin."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from hostgate.api.format import Packing, Reader, Survey, Surveyor, folder_reader
from hostgate.core.artifact import Identity
from hostgate.core.model import Json
from hostgate.system.archive import shippable, write_zip
from hostgate_hosts.formats.code import check_skills
from hostgate_hosts.formats.launch import Launcher
from hostgate_hosts.formats.listings import check_marketplace
from hostgate_hosts.formats.manifests import Kinds, declare, examine, expect, fields, load, named, set_version, texts

PLUGIN_FOLDER = "plugin"
_DEFAULTS = {"hooks": "hooks/hooks.json", "mcpServers": ".mcp.json", "skills": "skills"}


class MarketplaceFormat(Surveyor):
    """The attributes are where the hosts differ. Each was found by giving the real host a plugin that breaks it."""

    manifests: tuple[str, ...]  # a plugin's, in the order in which the host looks
    marketplaces: tuple[str, ...]  # likewise; archives get the first
    launcher: Launcher
    own_manifests: tuple[str, ...]  # those that no other host defined
    takes_bom: frozenset[str]  # in which of "manifest", "marketplace", "hooks" and "mcpServers"
    manifest_fields: Mapping[str, Kinds] = {"name": str}  # those whose wrong type stops the plugin
    name_pattern = r"[^ ]+"
    dot_paths = True  # paths in a manifest must start with ./
    adds_defaults = True  # the default files are read even if the manifest names others
    wraps_hooks: tuple[bool | None, bool] = (True, False)  # events are under `hooks`: in a file, inline. None: either
    hook_file_keys: frozenset[str] | None = None  # all that a hook file may hold
    mcp_kinds: Kinds = (str, dict)
    mcp_comments = False
    needs_owner = False  # of a marketplace
    subdir_keys: tuple[str, ...] = ("path",)  # where an entry names its folder in another repository

    def manifest(self, read: Reader) -> Json | None:
        return next((found for name in self.manifests if (found := load(read, name)) is not None), None)

    def marketplace(self, unpacked: Path) -> Json:
        return next(filter(None, (load(folder_reader(unpacked), name) for name in self.marketplaces)), {})

    def identify(self, read: Reader) -> Identity | None:
        return named(self.manifest(read))

    def claims(self, read: Reader) -> bool:
        return any(read(name) is not None for name in self.own_manifests)

    def local_source(self, folder: str) -> object:
        """How a marketplace entry names a folder beside it."""
        return folder

    def _marketplace_for(self, identity: Identity, own: Path | None) -> Json:
        """The repository's marketplace, cut down to this plugin and pointed at the commit under test."""
        market: Json = {"name": "hostgate", "owner": {"name": "hostgate"}}
        if own and own.is_file():
            market = load(folder_reader(own.parent), own.name) or market
        listed = market["plugins"] if isinstance(market.get("plugins"), list) else []
        entries = [e for e in listed if isinstance(e, dict) and e.get("name") == identity.id]
        entry = entries[0] if entries else {"name": identity.id, "description": identity.id}
        entry["source"] = self.local_source(f"./{PLUGIN_FOLDER}")
        if "version" in entry and identity.version:
            entry["version"] = identity.version  # they differ in a re-versioned copy
        return market | {"plugins": [entry]}

    def pack(self, packing: Packing) -> Path:
        if not (identity := self.identify(folder_reader(packing.package))):
            raise ValueError(f"{packing.package.name} has no {self.manifests[0]}")
        listing = packing.repository.parent / "marketplace.json"
        listing.write_text(json.dumps(self._marketplace_for(identity, packing.marketplace), indent=2), encoding="utf-8")
        files = dict(shippable(packing.package, packing.repository, f"{PLUGIN_FOLDER}/"))
        return write_zip(packing.into / "marketplace.zip", {**files, self.marketplaces[0]: listing})

    def tree(self, unpacked: Path) -> Path:
        return unpacked / PLUGIN_FOLDER if (unpacked / PLUGIN_FOLDER).is_dir() else unpacked

    def reversion(self, package: Path, version: str) -> None:
        for name in (*self.manifests, "package.json"):
            set_version(package / name, version)

    def survey_marketplace(self, survey: Survey, file: str) -> None:
        if (market := examine(survey, file, bom="marketplace" in self.takes_bom)) is not None:
            if self.needs_owner:
                fields(survey, file, market, {"owner": dict}, "owner")
            check_marketplace(survey, file, market, dot_paths=self.dot_paths, subdir_keys=self.subdir_keys)

    def survey(self, survey: Survey) -> None:
        file = next(filter(survey.exists, self.manifests), self.manifests[0])
        manifest = examine(survey, file, bom="manifest" in self.takes_bom)
        if manifest is not None:
            name = fields(survey, file, manifest, self.manifest_fields, "name").get("name")
            if name and not re.fullmatch(self.name_pattern, name):
                survey.error("id-invalid", file, f"The host refuses the name '{name}'. Use letters, digits and '-'.")
            declare(survey, file, manifest)
        package = examine(Survey(survey.tree), "package.json")  # no host reads it, so it may be broken
        declare(survey, "package.json", package)
        manifest = manifest or {}
        for where, hooks, inline in self._parts(survey, file, manifest, "hooks", (str, dict, list)):
            self._check_hooks(survey, where, hooks, inline=inline)
        for where, servers, _ in self._parts(survey, file, manifest, "mcpServers", self.mcp_kinds):
            if expect(survey, where, "`mcpServers`", servers := servers.get("mcpServers", servers), dict):
                self.launcher.check_servers(survey, where, servers)
        check_skills(survey, _DEFAULTS["skills"])
        for key in ("skills", "commands", "agents"):
            given = manifest.get(key)
            for path in () if isinstance(given, dict) else texts(survey, file, key, given):
                found = self._path(survey, file, key, path)
                check_skills(survey, found if key == "skills" else None)

    def _path(self, survey: Survey, file: str, key: str, path: str) -> str | None:
        if self.dot_paths and not path.startswith("./") and path != ".":
            survey.error("path-invalid", file, f"The host takes only paths that start with ./ in `{key}`. Add that.")
        return survey.need(file, path)

    def _parts(
        self, survey: Survey, file: str, manifest: Json, key: str, kinds: Kinds
    ) -> Iterator[tuple[str, Json, bool]]:
        """Each table of hooks or servers that the host reads: its file, itself, and whether it is inline."""
        given = fields(survey, file, manifest, {key: kinds}).get(key)
        paths: list[str | None] = [_DEFAULTS[key]] if given is None or self.adds_defaults else []
        for part in given if isinstance(given, list) else [] if given is None else [given]:
            if isinstance(part, dict):
                yield file, part, True
            elif expect(survey, file, f"each of `{key}`", part, str) and not part.startswith("https://"):
                paths.append(self._path(survey, file, key, part))
        for path in dict.fromkeys(filter(None, paths)):
            comments = self.mcp_comments and key == "mcpServers"
            bundle = path.endswith((".mcpb", ".dxt"))
            if not bundle and (found := examine(survey, path, bom=key in self.takes_bom, json5=comments)) is not None:
                yield path, found, False

    def _check_hooks(self, survey: Survey, file: str, hooks: Json, *, inline: bool) -> None:
        wanted, wrapped = self.wraps_hooks[inline], "hooks" in hooks
        if hooks and wanted not in (None, wrapped) and "modules" not in hooks:
            fix = 'Put the events under a "hooks" key.' if wanted else 'Drop the inner "hooks" key.'
            survey.error("hooks-invalid", file, f"The host runs none of these hooks. {fix}")
        elif wrapped and self.hook_file_keys and (extra := sorted(hooks.keys() - self.hook_file_keys)):
            survey.error("hooks-invalid", file, f"The host runs no hook of a file with `{extra[0]}`. Remove that key.")
        if not wrapped:
            events = {key: value for key, value in hooks.items() if key not in ("description", "modules", "$schema")}
            self.launcher.check_events(survey, file, events)
        elif expect(survey, file, "`hooks`", hooks["hooks"], dict):
            self.launcher.check_events(survey, file, hooks["hooks"])
