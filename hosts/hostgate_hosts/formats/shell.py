"""Reads a hook's shell command just far enough to see which programs and plugin files it starts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

ROOT = "\0"  # stands for the plugin's folder in a word
UNKNOWN = "\1"  # and this for what only the running shell knows

_TOKEN = re.compile(
    r"""(?P<gap>[ \t\r]+|\\\n)|(?P<redirect>\d?(?:&>|[<>]+&?))|(?P<end>&&|\|\||[;|&()\n])
    |'(?P<single>[^']*)'|"(?P<double>(?:[^"\\]|\\.)*+)"|\\(?P<escaped>.)
    |(?P<bare>(?:\$\([^()]*\)|`[^`]*`|[^\s'"\\;|&()<>])++)|(?P<stray>.)""",
    re.VERBOSE | re.DOTALL,
)
_VARIABLE = re.compile(r"\$(?:\{(\w+)(?::?[-=?]([^{}]*))?\}|(\w+))")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_PREFIXES = frozenset({"{", "!", "if", "then", "else", "elif", "do", "while", "exec", "env", "export", "nohup", "time"})


@dataclass
class Word:
    text: str = ""
    splits: bool = False  # it holds the plugin's folder outside quotes
    literal: bool = False  # it holds the folder's variable in single quotes, where the shell leaves it as it is


@dataclass
class Command:
    words: list[Word] = field(default_factory=list)
    fallback: bool = False  # it follows ||


def expand(text: str, values: dict[str, str]) -> str:
    def value(match: re.Match[str]) -> str:
        known = values.get(match[1] or match[3])
        return known or (match[2] if ROOT in (match[2] or "") else UNKNOWN)

    for _ in range(3):  # defaults nest: ${A:-${B:-}}
        text = _VARIABLE.sub(value, text)
    return re.sub(r"[$`*?]", UNKNOWN, text)


def _words(line: str, values: dict[str, str]) -> Iterator[Word | str]:
    """Words and the operators between commands. What is redirected to is left out."""
    word, redirected = None, False
    roots = [f"${{{name}}}" for name in values]
    for token in _TOKEN.finditer(f"{line}\n"):
        kind = token.lastgroup or ""
        if kind in ("gap", "redirect", "end"):
            if word and not redirected:
                yield word
            redirected = kind == "redirect" or (redirected and not word and kind == "gap")
            word = None
            if kind == "end":
                yield token[0]
            continue
        word, part = word or Word(), token[kind]
        if kind == "single":
            for root in roots:
                word.literal |= root in part
                part = part.replace(root, ROOT)
        elif kind in ("bare", "double"):
            part = expand(part, values)
            word.splits |= kind == "bare" and ROOT in part
        word.text += part


def commands(line: str, roots: tuple[str, ...]) -> Iterator[Command]:
    """The simple commands of a line, with the variables that it sets filled in."""
    values, command = dict.fromkeys(roots, ROOT), Command()
    for word in _words(line, values):
        if isinstance(word, str):
            if command.words:
                yield command
            command = Command(fallback=word == "||")
        elif not command.words and (assigned := _ASSIGNMENT.fullmatch(word.text)):
            values[assigned[1]] = assigned[2][:4096]
        elif command.words or word.text not in _PREFIXES:
            command.words.append(word)
