"""What the formats that ship as npm tarballs share."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from hostgate.api.format import Packing, Reader, Survey, Surveyor, inside
from hostgate.core.model import Json
from hostgate.system.packing import npm_pack
from hostgate_hosts.formats.code import follow_imports, head, spellings
from hostgate_hosts.formats.manifests import declare, examine, fields, set_version, table, text, texts
from hostgate_hosts.formats.packlist import packed_by

PACKAGE = "package.json"
_ENTRY = rb'"(main|import|default|\.)"\s*:|"exports"\s*:\s*"'
_BUNDLER = re.compile(r"--bundle\b|\b(bun build|ncc|tsup|tsdown|rollup|webpack|vite)\b")


def mentions(read: Reader, pattern: bytes) -> bool:
    """Looks at the bytes of package.json, so that a broken one is still recognised."""
    return bool(re.search(pattern, read(PACKAGE) or b""))


def is_importable(read: Reader) -> bool:
    """An app or a tool folder may depend on a host's packages too, but has no name or no entry."""
    has_index = any(read(f"index.{suffix}") is not None for suffix in ("js", "mjs", "ts"))
    return mentions(read, rb'"name"\s*:') and (has_index or mentions(read, _ENTRY))


def _exported(exports: object, depth: int = 0) -> Iterator[str]:
    """The files that `import "name"` may lead to."""
    if isinstance(exports, str):
        yield exports
    elif isinstance(exports, dict) and depth < 8:
        for key, value in exports.items():
            if key in (".", "bun", "node", "import", "default"):
                yield from _exported(value, depth + 1)


def main_entry(package: Json, *subpaths: str) -> list[str]:
    """The spellings of a package's entry. `subpaths` are the exports that the host tries first."""
    for exports in (*(table(package, "exports").get(path) for path in subpaths), package.get("exports")):
        if found := list(_exported(exports)):
            return found
    return spellings(text(package, "main") or "index.js")


def _packs(survey: Survey, package: Json) -> Callable[[str], bool]:
    if isinstance(package.get("files"), list):
        listed = packed_by(texts(survey, PACKAGE, "files", package["files"]), listing=True)
    else:
        ignore = next(filter(survey.exists, (".npmignore", ".gitignore")), ".npmignore")
        listed = packed_by(head(survey, ignore).decode("utf-8-sig", "replace").splitlines(), listing=False)
    always = {PACKAGE, *(inside(path) for path in table(package, "bin").values() if isinstance(path, str))}
    # npm adds `main`, if written with no ./, but not what it imports. Unbuilt, only a bundle is known to be whole.
    main = text(package, "main")
    if survey.exists(main) or _BUNDLER.search(text(table(package, "scripts"), "build")):
        always.add(main)
    return lambda path: path in always or listed(path)


class NpmFormat(Surveyor):
    versioned: tuple[str, ...] = (PACKAGE,)
    package_takes_bom = True

    def pack(self, packing: Packing) -> Path:
        return npm_pack(packing.tools, packing.package, packing.into)

    def tree(self, unpacked: Path) -> Path:
        return unpacked / "package" if (unpacked / "package").is_dir() else unpacked

    def reversion(self, package: Path, version: str) -> None:
        for name in self.versioned:
            set_version(package / name, version)

    def survey_package(self, survey: Survey, package: Json) -> None:
        """What this host needs beyond a sound package.json."""
        follow_imports(survey, survey.need(PACKAGE, *main_entry(package)))

    def survey(self, survey: Survey) -> None:
        if not survey.exists(PACKAGE):
            survey.error("path-missing", PACKAGE, "The plugin cannot be packed without this file. Add it.")
        if (package := examine(survey, PACKAGE, bom=self.package_takes_bom)) is None:
            return
        kinds = {"name": str, "version": str, "main": str, "files": list, "scripts": dict, "dependencies": dict}
        fields(survey, PACKAGE, package, kinds, "name", "version")
        declare(survey, PACKAGE, package)
        survey.addresses.append(f"npm:{text(package, 'name')}")
        self.survey_package(survey, package)
        if survey.produced is None:
            return
        survey.ships = _packs(survey, package)
        fix = "Add it to `files`." if "files" in package else "List what ships in `files`, or stop ignoring it."
        for path, by in survey.needed.items():
            below = (file.relative_to(survey.tree).as_posix() for file in (survey.tree / path).rglob("*"))
            if not survey.ships(path) and not (survey.exists(path) and any(map(survey.ships, below))):
                survey.error("path-not-packed", PACKAGE, f"npm would leave out {path}, needed by {by}. {fix}")
