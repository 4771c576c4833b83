"""Checks of hook files and MCP declarations, for the hosts that share Claude Code's layout."""

import re
from dataclasses import dataclass

from hostgate.api.format import Survey
from hostgate.core.model import Json
from hostgate.core.text import suggest
from hostgate_hosts.formats.code import JAVASCRIPT, check_script, follow_imports
from hostgate_hosts.formats.manifests import Kinds, expect, fields, table, texts
from hostgate_hosts.formats.shell import ROOT, UNKNOWN, Command, Word, commands, expand

_SHELLS = frozenset({"sh", "bash", "zsh", "dash", ".", "source"})
_INTERPRETER = re.compile(r"node|bun|tsx|python[\d.]*|py|ruby|perl")
_SCRIPTS = (*JAVASCRIPT, ".py", ".sh")
_TESTS = frozenset({"[", "[[", "test"})
_ANY_ROOT = re.compile(r"\$\{?(\w*PLUGIN_ROOT)\b")
_EVENTS = re.findall(
    r"\w+",
    """ConfigChange CwdChanged Elicitation ElicitationResult FileChanged InstructionsLoaded Interrupt Notification
    PermissionDenied PermissionRequest PostCompact PostToolBatch PostToolUse PostToolUseFailure PreCompact PreToolUse
    SessionEnd SessionStart Setup Stop StopFailure SubagentStart SubagentStop TaskCompleted TaskCreated TeammateIdle
    UserPromptExpansion UserPromptSubmit WorktreeCreate WorktreeRemove""",
)


@dataclass(frozen=True)
class Launcher:
    """How a host starts hooks and MCP servers."""

    roots: tuple[str, ...]  # the variables that hold the plugin's folder
    substitutes: bool  # it replaces ${ROOT} in a hook before the shell reads it, so single quotes do no harm
    roots_in_mcp: bool = True
    timeout: Kinds = (int, float)

    def check_events(self, survey: Survey, file: str, events: Json) -> None:
        for event, groups in events.items():
            if event not in _EVENTS:  # hosts add events often, so this is no error
                hint = suggest(event, _EVENTS)
                hint = hint if hint.startswith("Did") else "Check its name in the host's docs."
                survey.warn("hook-event-unknown", file, f"Hooks on an unknown event, '{event}', never run. {hint}")
                continue
            for group in groups if expect(survey, file, f"`{event}`", groups, list) else ():
                if not expect(survey, file, f"each of `{event}`", group, dict):
                    continue
                known = fields(survey, file, group, {"hooks": list, "matcher": str}, "hooks", at=f"{event}[].")
                for hook in known.get("hooks", ()):
                    if expect(survey, file, f"each of `{event}[].hooks`", hook, dict):
                        self._check_hook(survey, file, hook, f"{event}[].hooks[].")

    def _check_hook(self, survey: Survey, file: str, hook: Json, at: str) -> None:
        kinds: dict[str, Kinds] = {"type": str, "command": str, "timeout": self.timeout}
        required = ("type", "command") if hook.get("type") == "command" else ("type",)
        line = fields(survey, file, hook, kinds, *required, at=at).get("command")
        survey.declarations.append((file, hook))
        if not line or hook.get("shell") == "powershell":
            return
        if isinstance(hook.get("args"), list):  # started with no shell
            self._check_argv(survey, file, [line, *texts(survey, file, f"{at}args", hook["args"])], self.roots)
            return
        self._check_variables(survey, file, line, self.roots)
        parsed = list(commands(line, self.roots))
        tested = {word.text for command in parsed if command.words[0].text in _TESTS for word in command.words}
        lenient = any(command.fallback or command.words[0].text in ("command", "which") for command in parsed)
        in_root = moved = False
        for command in parsed:
            self._check_quotes(survey, file, command)
            words = [word.text for word in command.words]
            if words[0] == "cd":
                in_root, moved = words[1:] in ([ROOT], [f"{ROOT}/"]), True
            if not command.fallback:
                _note_programs(survey, words, required=not lenient)
            _check_files(survey, file, words, tested, in_root=in_root, moved=moved)

    def _check_quotes(self, survey: Survey, file: str, command: Command) -> None:
        if command.words[0].text in ("echo", "printf", "[["):
            return
        fix = f'Put the path in double quotes: "${{{self.roots[0]}}}/...".'
        if any(word.splits for word in command.words):
            survey.error("root-unquoted", file, f"A hook fails wherever the plugin's folder has a space in it. {fix}")
        if not self.substitutes and any(map(_quoted_path, command.words)):
            survey.error("root-unexpanded", file, f"The shell fills in no variable between single quotes. {fix}")

    def _check_variables(self, survey: Survey, file: str, line: str, roots: tuple[str, ...]) -> None:
        used = _ANY_ROOT.findall(line)
        if used and not set(used) & set(roots) and not re.search(r"PLUGIN_ROOT(:?-|=)", line):
            fix = f"Use ${{{roots[0]}}}." if roots else 'Set "cwd": "." and use a relative path.'
            survey.error("root-unexpanded", file, f"The host does not fill in ${{{used[0]}}} here. {fix}")

    def _check_argv(
        self, survey: Survey, file: str, argv: list[str], roots: tuple[str, ...], cwd: str | None = None
    ) -> None:
        # A shell or a script that is given as text may read the variable from its environment.
        if not (roots and {"-c", "-e", "-lc"} & set(argv)):
            self._check_variables(survey, file, " ".join(argv), roots)
        words = [expand(word, dict.fromkeys(roots, ROOT)) for word in argv]
        folder = expand(cwd or "", dict.fromkeys(roots, ROOT)).rstrip("/")
        _note_programs(survey, words, required=True)
        _check_files(survey, file, words, set(), in_root=folder == (ROOT if roots else "."), moved=cwd is not None)

    def check_servers(self, survey: Survey, file: str, servers: Json) -> None:
        kinds: dict[str, Kinds] = {"type": str, "command": str, "args": list, "env": dict, "url": str, "cwd": str}
        for name, server in servers.items():
            if name == "$schema" or not expect(survey, file, f"the MCP server `{name}`", server, dict):
                continue
            survey.declarations.append((file, server))
            remote = "url" in server or server.get("type") in ("http", "sse", "ws")
            known = fields(survey, file, server, kinds, "url" if remote else "command", at=f"{name}.")
            texts(survey, file, f"{name}.env", list(table(known, "env").values()))
            if known.get("command"):
                argv = [known["command"], *texts(survey, file, f"{name}.args", known.get("args"))]
                self._check_argv(survey, file, argv, self.roots if self.roots_in_mcp else (), known.get("cwd"))


def _quoted_path(word: Word) -> bool:
    return word.literal and word.text.startswith(f"{ROOT}/") and " " not in word.text


def _note_programs(survey: Survey, words: list[str], *, required: bool) -> None:
    program = words[-1] if words[:2] == ["command", "-v"] else words[0]
    if re.fullmatch(r"[\w][\w.+-]*", program):
        survey.starts(program, required=required)
    for word in words[1:] if not _INTERPRETER.fullmatch(program) else ():
        if word.startswith(ROOT) and word.endswith((".py", ".js", ".mjs", ".cjs")):  # through a wrapper
            survey.starts("python3" if word.endswith(".py") else "node", required=False)


def _check_files(survey: Survey, file: str, words: list[str], tested: set[str], *, in_root: bool, moved: bool) -> None:
    """A file that is run must exist. One that is tested first, or only passed along, may be optional."""
    program = words[0].rpartition("/")[2]
    interprets = program in _SHELLS or bool(_INTERPRETER.fullmatch(program))
    script = next((index for index, word in enumerate(words) if index and not word.startswith("-")), None)
    inline = bool({"-c", "-e", "-m", "-p", "-lc"} & set(words[1:script]))
    for index, word in enumerate(words):
        is_script = index == script and interprets and not inline
        runs = index == 0 or is_script or (word.endswith(_SCRIPTS) and program not in ("echo", "printf", "rm", "cp"))
        if not word or UNKNOWN in word or ROOT in word[1:] or (inline and index):
            continue
        if word.startswith(f"{ROOT}/"):
            path = word[1:].lstrip("/") or "."
        elif word.startswith((ROOT, "/", "~")) or not ("/" in word if index == 0 else is_script and "." in word):
            continue
        elif in_root:
            path = word
        else:
            if not moved and survey.exists(word):
                fix = "Start it from the plugin's folder, through the host's variable or `cwd`."
                survey.error("path-relative", file, f"{word} is looked for in the user's project. {fix}")
            continue
        if not runs:
            continue
        paths = [path, f"{path}.js"] if program == "node" else [path]
        if found := survey.need(file, *paths, optional=word in tested or "node_modules/" in path):
            check_script(survey, found, direct=index == 0, by_shell=is_script and program in _SHELLS)
            follow_imports(survey, found)
