"""Finds credentials in what ships. A finding says where one is, and never repeats it."""

import mmap
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from hostgate.api.format import finding
from hostgate.core.artifact import Finding

CODE = "credential-shipped"
_FIX = "Revoke it, remove it, and read it from the user's environment or settings."
# Each starts with fixed text, which the search skips to at memory speed.
_TOKENS = {
    kind: re.compile(pattern)
    for kind, pattern in {
        "an API key": rb"sk-(?:(?:ant|proj|svcacct|or)-[\w-]{30,}|[A-Za-z0-9]{32,})",
        "a GitHub token": rb"gh[pousr]_[A-Za-z0-9]{36,}",
        "a GitHub access token": rb"github_pat_\w{50,}",
        "a GitLab token": rb"glpat-[\w-]{20,}",
        "a Slack token": rb"xox[abprs]-\d{6,}-[\w-]{16,}",
        "an AWS key": rb"AKIA[A-Z2-7]{16}\b",
        "an npm token": rb"npm_[A-Za-z0-9]{36}\b",
        "a Stripe key": rb"sk_live_[A-Za-z0-9]{20,}",
        "a private key": rb"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:\s|\\n)+[A-Za-z0-9+/]{40,}",
    }.items()
}
_SECRET_NAME = re.compile(r"(?i)(api.?key|access.?key|secret.?key|[_-]key|token|secret|password|passwd|authorization)$")
_PUBLIC_NAME = re.compile(r"(?i)public|publishable|anon|(cache|sort|session|primary|storage).?key")
_PLACEHOLDER = re.compile(r"(?i)[$<{%*]|\.\.\.|your|example|placeholder|change.?me|replace|dummy|redacted|xxxx|\.env\b")
_IN_TEXT = re.compile(
    r"(?i)://[^/\s:@]+:([^/\s@]+)@|[?&](?:key|[\w-]{0,30}(?:api.?key|token|secret))=([^&\s\"']+)|\bbearer +([^\s\"']+)"
    r"|\b[\w-]{0,40}(?:api.?key|token|secret|password)=[\"']?([^\s\"']+)"
)
_SETTINGS_FILE = re.compile(r"\.env(\.(?!.*(example|sample|template|dist|defaults)).+)?|\.npmrc|\.pypirc")
_TEST_FILE = re.compile(r"(^|/)(tests?|__tests__|fixtures?|testdata)/|[._](test|spec)\.|(^|/)test_")


def _is_secret(value: str) -> bool:
    value = re.sub(r"(?i)^(bearer|basic|token) +", "", value.strip().strip("\"'"))
    # The name of a variable, a path or a sentence tells where the secret is.
    points = re.fullmatch(r"[A-Z]+(_[A-Z]+)+|(~|\.{0,2})/.*|.*\s.*|[a-z]+://.*|[a-z-]{,19}", value, re.DOTALL)
    return len(value) >= 12 and len(set(value)) > 5 and not points and not _PLACEHOLDER.search(value)


def _holds_secret(name: str, value: str) -> bool:
    if _SECRET_NAME.search(name) and not _PUBLIC_NAME.search(name) and _is_secret(value):
        return True
    return any(_is_secret(match[match.lastindex or 0]) for match in _IN_TEXT.finditer(value))


def in_declaration(file: str, declaration: object) -> Iterator[Finding]:
    """A literal value under a key, after a flag or in an address that is meant for a credential."""
    todo, seen = [("", declaration)], set()
    while todo:
        name, value = todo.pop()
        if isinstance(value, str) and _holds_secret(name, value):
            where = f"`{name}`" if re.fullmatch(r"[A-Za-z_-]{1,40}", name) else "A value"
            yield finding(CODE, file, f"{where} holds a credential. {_FIX}")
        elif isinstance(value, dict | list) and id(value) not in seen:  # YAML aliases share and nest values
            seen.add(id(value))
            if isinstance(value, dict):
                todo += [(str(key), item) for key, item in value.items()]
            else:
                flags = (item if isinstance(item, str) and item.startswith("-") else "" for item in ["", *value])
                todo += zip(flags, value, strict=False)


def _in_file(path: Path, name: str) -> Iterator[Finding]:
    real = not _TEST_FILE.search(name)  # tests hold made-up keys
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if _SETTINGS_FILE.fullmatch(path.name):
            for number, line in enumerate(data[: 1 << 20].decode("utf-8-sig", "replace").splitlines(), 1):
                key, _, value = line.partition("=")
                if not key.lstrip().startswith("#") and _holds_secret(key.strip(), value.partition(" #")[0]):
                    yield finding(CODE, name, f"Line {number} holds a credential. {_FIX}", error=real)
                    return
        if b"\0" in data[:1024]:
            return
        for kind, pattern in _TOKENS.items():
            for start, token in [(match.start(), match[0].decode()) for match in pattern.finditer(data)]:
                inside_word = start and data[start - 1 : start].isalnum()
                if not inside_word and len(set(token)) > 10 and not _PLACEHOLDER.search(token):
                    number = data[:start].count(b"\n") + 1
                    yield finding(CODE, name, f"Line {number} holds {kind}. {_FIX}", error=real)
                    return


def in_files(tree: Path, names: Iterable[str]) -> Iterator[Finding]:
    for name in names:
        if (path := tree / name).is_file() and path.stat().st_size:
            yield from _in_file(path, name)
