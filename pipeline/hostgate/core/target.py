"""The target file, `hostgate.toml`."""

import tomllib
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, ValidationError, model_validator

from hostgate.core.errors import InputError
from hostgate.core.model import Json, Model, merge
from hostgate.core.text import suggest

TARGET_FILE = "hostgate.toml"
MAX_TARGET_BYTES = 1 << 20

M = TypeVar("M", bound=BaseModel)


def _inside(path: str) -> str:
    pure = PurePosixPath(path.replace("\\", "/"))
    if pure.is_absolute() or ".." in pure.parts:
        raise ValueError("must be a relative path that stays inside the repository")
    return str(pure)


RepoPath = Annotated[str, AfterValidator(_inside)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class PluginConfig(Model):
    id: Text
    suites: tuple[str, ...] = ()
    previous: Text | None = None  # a revision, "none" or "lower-version"


class HostConfig(Model):
    """`[hosts.ID]`. A table named after a suite overrides that suite's own table for this host."""

    model_config = ConfigDict(extra="allow")

    package: RepoPath
    id: Text | None = None
    suites: tuple[str, ...] | None = None
    previous: Text | None = None
    optional: bool = False
    require_manual: bool = False
    version: Text | tuple[Text, ...] | None = None
    path: Text | None = None
    build: tuple[Text, ...] = ()
    artifact: RepoPath | None = None
    siblings: tuple[RepoPath, ...] = ()
    marketplace: RepoPath | None = None
    requires: tuple[Text, ...] = ()
    pip: tuple[Text, ...] = ()
    install: tuple[Text, ...] = ()
    setup: tuple[Text, ...] = ()
    env: dict[str, str] = {}
    config_file: Text | None = None
    config: Json = {}
    previous_config: Json | None = None
    host_config: Json = {}
    logs: tuple[Text, ...] = ()
    ports: tuple[Annotated[int, Field(ge=1, le=65535)], ...] = ()
    timeout: Annotated[float, Field(gt=0)] = 180


class LiveConfig(Model):
    required: bool = False
    threshold: Annotated[float, Field(gt=0, le=1)] = 1
    max_requests: Annotated[int, Field(ge=1)] = 300
    max_tokens: Annotated[int, Field(ge=1)] = 3_000_000
    allow_tools: tuple[Text, ...] = ()  # of the host's own


class Waiver(Model):
    cells: Text
    verdict: Literal["FAIL", "BLOCKED", "NOT RUN"]
    reason: Text
    condition: Text | None = None

    @model_validator(mode="after")
    def _names_condition(self) -> Self:
        if (self.verdict == "FAIL") != bool(self.condition):
            raise ValueError("a waiver names one `condition` for a FAIL, and none for other verdicts")
        return self


class Target(Model):
    """The whole file. Other top-level tables belong to the suite that they are named after."""

    model_config = ConfigDict(extra="allow")

    plugin: PluginConfig
    hosts: Annotated[dict[str, HostConfig], Field(min_length=1)]
    live: LiveConfig = Field(default_factory=LiveConfig)
    waive: tuple[Waiver, ...] = ()

    def suite_config(self, suite: str, host: str, model: type[M]) -> M:
        tables = [(self.model_extra or {}).get(suite, {}), (self.hosts[host].model_extra or {}).get(suite, {})]
        if not all(isinstance(table, dict) for table in tables):
            raise InputError(f"{TARGET_FILE}: '{suite}' must be a table. Write it as [{suite}].")
        return validate(model, merge(*tables), TARGET_FILE, prefix=(suite,))


def _keys(annotation: Any) -> set[str]:
    """Every key of a model and of the models inside it."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = annotation.model_fields
        return set(fields).union(*(_keys(field.annotation) for field in fields.values()))
    return set[str]().union(*map(_keys, get_args(annotation)))


def _explain(model: type[BaseModel], error: Mapping[str, Any], prefix: tuple[str, ...]) -> str:
    where = ".".join(map(str, (*prefix, *error["loc"])))
    if error["type"] == "extra_forbidden":
        return f"unknown key '{where}'. {suggest(str(error['loc'][-1]), _keys(model))}"
    if error["type"] == "missing":
        near = [key for key in error["input"] if suggest(key, [str(error["loc"][-1])]).startswith("Did")]
        return f"'{where}' is missing. " + (f"Is '{near[0]}' a misspelling of it?" if near else "Add it.")
    message = error["msg"].removeprefix("Value error, ").replace("valid tuple", "list, such as [...]")
    return f"'{where}': {message}; found {error['input']!r:.80}."


def validate(model: type[M], data: object, source: str, prefix: tuple[str, ...] = ()) -> M:
    try:
        return model.model_validate(data)
    except ValidationError as invalid:
        # A list whose only item is wrong is also reported as too short, which would mislead.
        errors = [error for error in invalid.errors() if error["type"] != "too_short"] or invalid.errors()
        raise InputError("\n".join(f"{source}: {_explain(model, error, prefix)}" for error in errors)) from None


def load_target(path: Path) -> Target:
    try:
        if path.stat().st_size > MAX_TARGET_BYTES:
            raise InputError(f"{path} is larger than 1 MiB, the limit for a target file. Is it the right file?")
        data = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(
            f"Cannot read the target file {path}: {error.strerror}. Write one with `hostgate init`, or pass --target."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8, which TOML requires. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}. Correct that line.") from None
    return validate(Target, data, str(path))
