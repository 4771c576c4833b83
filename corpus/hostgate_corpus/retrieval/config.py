"""The `[retrieval]` table."""

import re
from typing import Literal

from packaging.specifiers import SpecifierSet
from pydantic import field_validator

from hostgate.api.suite import Scope
from hostgate.builder.releases import parse_version
from hostgate.core.errors import InputError
from hostgate.core.model import Model
from hostgate.core.plan import Revision
from hostgate.core.target import Text
from hostgate.core.turn import Call, Question

Mode = Literal["on_demand", "auto"]
MODES: tuple[Mode, ...] = ("on_demand", "auto")
_FROM = "from "


class RetrievalConfig(Model):
    tool: Text
    query_argument: Text = "query"
    mode_env: str = ""
    default_mode: Mode | dict[str, Mode] = "on_demand"
    failure_log: re.Pattern[str] = re.compile(r"(?i)\bsource\b.{0,60}\b(failed|unreachable|refused|timed out)")
    no_match: re.Pattern[str] | None = None

    @field_validator("default_mode")
    @classmethod
    def _keys_parse(cls, value: Mode | dict[str, Mode]) -> Mode | dict[str, Mode]:
        for key in value if isinstance(value, dict) else ():
            if not key.startswith(_FROM):
                SpecifierSet(key)
        return value

    def question(self, prompt: str) -> Question:
        """The model calls the tool whenever it is offered, so a tool that should be absent also shows as a call."""
        return Question(prompt, (Call(self.tool, {self.query_argument: prompt}),))

    def default_at(self, revision: Revision, scope: Scope) -> Mode:
        """The last entry that fits wins. A key is a range of versions, or "from REV" for a commit's descendants."""
        if isinstance(self.default_mode, str):
            return self.default_mode
        version = parse_version(revision.version)
        for key, mode in reversed(self.default_mode.items()):
            if key.startswith(_FROM):
                if scope.contains(revision, key.removeprefix(_FROM)):
                    return mode
            # With no version the package is broken or absent, which its build will say.
            elif version is None or SpecifierSet(key).contains(version.base_version):
                return mode
        raise InputError(f"retrieval.default_mode has no entry for version {revision.version}. Add a range for it.")
