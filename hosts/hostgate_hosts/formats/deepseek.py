"""DeepSeek Harness plugins: an npm package that the harness loads through Cordis."""

from hostgate.api.format import Reader, Survey
from hostgate.core.artifact import Identity
from hostgate.core.model import Json
from hostgate_hosts.formats.manifests import examine, expect, fields, load, named, table, text
from hostgate_hosts.formats.npm import PACKAGE, NpmFormat, is_importable, mentions


class DeepSeekFormat(NpmFormat):
    package_takes_bom = False

    def identify(self, read: Reader) -> Identity | None:
        package = load(read, PACKAGE) or {}
        needs = [*table(package, "peerDependencies"), *table(package, "dependencies")]
        if "dsh" not in package and not any(name.startswith("@deepseek-ai/") for name in needs):
            return None
        return named(package)

    def claims(self, read: Reader) -> bool:
        uses_host = mentions(read, rb'"@deepseek-ai/[^"]*"\s*:') and is_importable(read)
        return uses_host or mentions(read, rb'"dsh"\s*:\s*\{\s*"bundle"')

    def survey_package(self, survey: Survey, package: Json) -> None:
        fields(survey, PACKAGE, package, {"dsh": dict})
        bundle = fields(survey, PACKAGE, table(package, "dsh"), {"bundle": dict}, at="dsh.").get("bundle", {})
        patch = fields(survey, PACKAGE, bundle, {"patch": str}, at="dsh.bundle.").get("patch")
        names = self._inserted(survey, found) if patch and (found := survey.need(PACKAGE, patch)) else {}
        own = text(package, "name")
        # A bundle may only arrange other packages, and have no code of its own.
        if own in names or not patch or "main" in package:
            super().survey_package(survey, package)
        known = {
            own,
            *(name for key in package if key.lower().endswith("dependencies") for name in table(package, key)),
        }
        for name, file in names.items():
            root = "/".join(name.split("/")[: 2 if name.startswith("@") else 1])
            if root not in known and not name.startswith(("@deepseek-ai/", ".", "/")) and ":" not in name:
                message = f"A row loads '{name}', which is neither this package, '{own}', nor one that it depends on."
                survey.error("id-mismatch", file, f"{message} Correct the row's `name`.")

    def _inserted(self, survey: Survey, patch: str) -> dict[str, str]:
        """The packages that a patch loads."""
        names: dict[str, str] = {}
        rows = examine(survey, patch, kind=list) or []
        survey.declarations.append((patch, rows))
        for row in rows:
            if expect(survey, patch, "each row", row, dict):
                for new in fields(survey, patch, row, {"insert": list}).get("insert", ()):
                    if expect(survey, patch, "each of `insert`", new, dict):
                        name = fields(survey, patch, new, {"name": str}, "name", at="insert[].").get("name")
                        names |= {name: patch} if name else {}
        return names
