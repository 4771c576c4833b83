"""OpenCode plugins: an npm package with no manifest of its own."""

import re

from hostgate.api.format import Reader, Survey, inside
from hostgate.core.artifact import Identity
from hostgate.core.model import Json
from hostgate_hosts.formats.code import follow_imports
from hostgate_hosts.formats.manifests import load, named
from hostgate_hosts.formats.npm import PACKAGE, NpmFormat, is_importable, main_entry, mentions

_HOOKS = re.compile(rb"""['"](chat\.(message|params)|experimental\.chat\.[\w.]+|tool\.execute\.\w+)['"]""")


class OpenCodeFormat(NpmFormat):
    def identify(self, read: Reader) -> Identity | None:
        return named(load(read, PACKAGE))

    def claims(self, read: Reader) -> bool:
        """Any package could be one, so it must say so, or use a hook of OpenCode's."""
        if (package := read(PACKAGE)) is None or not is_importable(read):
            return False
        if mentions(read, rb'"@opencode-ai/plugin"|"opencode-plugin"|"name"\s*:\s*"[^"]*opencode'):
            return True
        main = re.search(rb'"main"\s*:\s*"([^"]+)"', package)
        entry = inside(main[1].decode(errors="replace")) if main else None
        entries = (entry, "index.js", "index.mjs", "index.ts", "src/index.ts", "src/index.js")
        return any(_HOOKS.search(read(name) or b"") for name in entries if name)

    def survey_package(self, survey: Survey, package: Json) -> None:
        follow_imports(survey, survey.need(PACKAGE, *main_entry(package, "./server")))
