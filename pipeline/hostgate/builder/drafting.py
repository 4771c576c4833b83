"""Drafts the target file of a repository."""

import re
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import tomli_w

from hostgate.api.format import Survey, Surveyor
from hostgate.builder import releases
from hostgate.builder.discovery import Found, Package, discover, formats
from hostgate.builder.recipes import Recipes
from hostgate.builder.source import Source
from hostgate.builder.static import source_survey
from hostgate.builder.worktree import Worktree
from hostgate.core.errors import InputError
from hostgate.core.model import Json
from hostgate.core.text import printable

_BROUGHT = {"node": "node", "npm": "node", "npx": "node", "python": "python3", "python3": "python3"}
_ALWAYS_THERE = re.compile(
    r"sh|bash|command|test|true|false|echo|printf|cat|cd|exit|return|set|unset|local|for|done|fi|case|esac|read|eval"
    r"|source|trap|wait|shift|type|which|sed|awk|grep|head|tail|tr|cut|sort|wc|tee|date|sleep|mkdir|rm|cp|mv|ls|touch"
    r"|dirname|basename|find|xargs|chmod|uname|pwd|kill|git|py|.*\.(exe|cmd|bat|ps1)"
)
_PREVIOUS_NOTES = {
    releases.LOWER_VERSION: "No tag follows the version, so upgrade from the last commit with a lower one.",
    releases.NO_PREVIOUS: "No earlier release was found. Remove this line once there is one.",
}


@dataclass
class Draft:
    packages: dict[str, Package] = field(default_factory=dict)  # by host
    lines: list[str] = field(default_factory=list)
    todo: list[str] = field(default_factory=list)  # what the user must still see to

    def note(self, text: str) -> None:
        self.lines.append("# " + printable(text).replace("\n", " "))

    def set(self, key: str, value: str | bool | list[str]) -> None:
        self.lines.append(f"{key} = {_toml(value)}")


def _toml(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").rstrip("\n")


def _dotted(prefix: str, table: Json) -> Iterator[tuple[str, str | bool]]:
    for key, value in table.items():
        name = f"{prefix}.{key if re.fullmatch(r'[A-Za-z0-9_-]+', key) else _toml(key)}"
        yield from _dotted(name, value) if isinstance(value, dict) else [(name, value)]


def _letters(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", text.lower())


def _marketplaces(found: Found, package: Package) -> list[str]:
    """The files that list a package, those whose entry leads to its folder first."""
    listings = [
        one for market in found.marketplaces if market.format == package.format for one in market.survey.listings
    ]
    here = [one for one in listings if one.name == package.identity.id and one.folder == package.folder]
    folders = {other.folder for other in found.packages}
    astray = [one for one in listings if one.name == package.identity.id and one.folder not in folders]
    return [one.file for one in here or astray]


def _ranked(found: Found, host: str, hosts: Mapping[str, str]) -> list[Package]:
    """The packages that fit a host, best first."""
    rivals = [_letters(other) for other, form in hosts.items() if form == hosts[host] and other != host]

    def merit(package: Package) -> tuple[object, ...]:
        name = _letters(package.folder)
        return (
            bool(re.search(r"(^|/)(examples?|samples?|templates?|demos?|legacy|archive)(/|$)", package.folder)),
            not _marketplaces(found, package),
            _letters(host) not in name,
            any(rival in name for rival in rivals),
            package.folder.count("/"),
            package.folder,
        )

    return sorted((package for package in found.packages if package.format == hosts[host]), key=merit)


def _previous(source: Source, packages: list[Package]) -> dict[Package, str | None]:
    """None leaves it to the tags."""
    try:
        head = source.resolve("HEAD")
    except InputError:  # nothing is committed yet
        return dict.fromkeys(packages, releases.NO_PREVIOUS)
    tag = source.previous_tag(head) or ""
    number = re.search(r"\d+(\.\d+)+$", tag)
    tagged = {p: releases.revision(source, formats()[p.format], p.folder, tag, tag) for p in packages if tag}
    follows = {p: bool(number and old.version in ("", number[0])) for p, old in tagged.items() if old}
    # A tag with a name in it is one package's own, and the next may be another's.
    shared = re.match(r"v?\d", tag) or all(follows.values())
    chosen: dict[Package, str | None] = {}
    for package in packages:
        form = formats()[package.format]
        current = releases.revision(source, form, package.folder, head, "HEAD")
        if shared and follows.get(package):
            chosen[package] = None
        elif current and releases.last_lower(source, form, package.folder, current):
            chosen[package] = releases.LOWER_VERSION
        elif package in follows:  # it was in a release, under the version that it still has
            chosen[package] = None
        else:
            chosen[package] = releases.NO_PREVIOUS
    return chosen


def _set_previous(draft: Draft, previous: str | None) -> None:
    if previous:
        if f"# {_PREVIOUS_NOTES[previous]}" not in draft.lines:
            draft.note(_PREVIOUS_NOTES[previous])
        draft.set("previous", previous)


def _set_programs(draft: Draft, host: str, survey: Survey) -> None:
    programs = {name: needed for name, needed in survey.programs.items() if not _ALWAYS_THERE.fullmatch(name)}
    required = sorted({_BROUGHT.get(name, name) for name, needed in programs.items() if needed or name in _BROUGHT})
    if required:
        draft.set("requires", required)
    if optional := sorted(programs.keys() - _BROUGHT.keys() - set(required)):
        draft.note(f"It uses {', '.join(optional)} if present. To test with that, add it to `requires` or `pip`.")
    missing = [name for name in required if name not in _BROUGHT and not shutil.which(name)]
    draft.todo += [f"{host}: the plugin starts {name}, which is not on PATH. Install it." for name in missing]


def _set_package(draft: Draft, host: str, found: Found, worktree: Worktree, recipes: Recipes) -> None:
    package = draft.packages[host]
    form, survey = formats()[package.format], source_survey(worktree, package)
    draft.set("package", package.folder)
    for file in _marketplaces(found, package)[:1]:
        draft.set("marketplace", file)
    committed = set(found.files[package.folder])
    unbuilt = [path for path in survey.needed if path not in committed and not (survey.tree / path).is_dir()]
    if build := recipes.build(package.folder, incomplete=bool(unbuilt)):
        draft.set("build", build)
    elif unbuilt:
        draft.note(f'No build script was found. Add what writes {unbuilt[0]}: build = ["..."]')
        draft.todo.append(f"{host}: set `build` to the command that writes {unbuilt[0]}.")
    if siblings := recipes.siblings(package.folder):
        draft.note("Packed from the same commit, never taken from a registry.")
        draft.set("siblings", siblings)
    _set_programs(draft, host, survey)
    with suppress(ValueError):  # a broken manifest is for `contracts` to report
        if isinstance(form, Surveyor) and (settings := form.host_config(survey.tree, package.identity)):
            draft.note("What users must grant in the host's own settings.")
            for key, value in _dotted("host_config", settings):
                draft.set(key, value)


def draft_target(source: Source, hosts: Mapping[str, str]) -> Draft:
    """`hosts` gives each host's format."""
    worktree = Worktree(source.folder, in_git=True)
    found, recipes = discover(worktree), Recipes(worktree)
    ranked = {host: fits for host in hosts if (fits := _ranked(found, host, hosts))}
    if not ranked:
        raise InputError(f"{source.folder} holds no plugin for any of: {', '.join(hosts)}. Check --repo.")
    draft = Draft({host: fits[0] for host, fits in ranked.items()})
    previous = _previous(source, list(dict.fromkeys(draft.packages.values())))
    same = len(set(previous.values())) == 1
    names = Counter(package.identity.id for package in draft.packages.values() if package.identity.id)
    draft.note("The release gate of this repository. Run it with `hostgate release-check`.")
    draft.lines.append("[plugin]")
    draft.set("id", names.most_common(1)[0][0] if names else source.folder.name)
    draft.note('The contracts and lifecycle checks always run. Name further suites with suites = ["..."].')
    _set_previous(draft, next(iter(previous.values())) if same else None)
    for host, (package, *others) in ranked.items():
        draft.lines += ["", f"[hosts.{host}]"]
        if unused := [other.folder for other in others]:
            more = f" and {len(unused) - 5} more" if unused[5:] else ""
            draft.note(f"Also in this host's format: {', '.join(unused[:5])}{more}")
        _set_package(draft, host, found, worktree, recipes)
        _set_previous(draft, None if same else previous[package])
    return draft
