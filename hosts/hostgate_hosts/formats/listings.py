"""Reads the entries of a marketplace file."""

from hostgate.api.format import Listing, Survey, inside
from hostgate.core.model import Json
from hostgate_hosts.formats.manifests import expect, fields, table, text


def check_marketplace(
    survey: Survey, file: str, market: Json, *, dot_paths: bool, subdir_keys: tuple[str, ...]
) -> None:
    base = text(table(market, "metadata"), "pluginRoot")
    for entry in fields(survey, file, market, {"name": str, "plugins": list}, "name", "plugins").get("plugins", ()):
        if not expect(survey, file, "each of `plugins`", entry, dict):
            continue
        known = fields(survey, file, entry, {"name": str, "source": (str, dict)}, "name", "source", at="plugins[].")
        if not (known.get("name") and known.get("source")):
            continue
        name, source, version = known["name"], known["source"], text(entry, "version")
        survey.declarations.append((file, entry))
        if isinstance(source, str) and "://" in source:
            source = {"url": source}
        if isinstance(source, str) or source.get("source") == "local":
            path = source if isinstance(source, str) else text(source, "path")
            if base and not path.startswith("."):
                path = f"{base}/{path}"
            elif dot_paths and not path.startswith("./") and path != ".":
                survey.error("path-invalid", file, f"The host refuses the source of '{name}'. Start it with ./")
            survey.listings.append(Listing(file, name, version, inside(path) or path))
        elif source.get("source") == "npm":
            url = f"npm:{text(source, 'package')}"
            pinned = text(source, "version")
            survey.listings.append(Listing(file, name, pinned if pinned[:1].isdigit() else version, None, url))
        elif url := text(source, "url") or text(source, "repo"):
            path = next(filter(None, (text(source, key) for key in subdir_keys)), ".")
            pin = text(source, "sha") or text(source, "ref")
            survey.listings.append(Listing(file, name, version, inside(path) or path, url, pin))
        elif text(source, "source") in ("", "github", "url", "git", "git-subdir"):
            survey.error("field-missing", file, f"The source of '{name}' has no `url` or `repo`. Add one.")
        else:
            survey.listings.append(Listing(file, name, version, None, text(source, "source")))
