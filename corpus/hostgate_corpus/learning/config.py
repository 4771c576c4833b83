"""The `[learning]` table. Its defaults are ExperienceEngine's."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from hostgate.core.model import Json, Model
from hostgate.core.target import RepoPath, Text
from hostgate.core.text import suggest

Patterns = Annotated[tuple[re.Pattern[str], ...], Field(min_length=1)]

COLUMNS = {
    "records": ("record_id", "outcome_signal"),
    "candidates": ("id", "source_record_id", "lifecycle_state", "retry_count", "distilled_node_id"),
    "jobs": ("id", "candidate_id", "status", "retry_count"),
    "nodes": ("id", "state", "compact_hint", "usage_count", "helped_count", "harmed_count"),
}
"""What the suite reads. Each table's key comes first."""

_HEALTHY = {
    "baseline": (r"\binstalled: true", "host_enabled: true", "config_matches: true", "host_status: loaded"),
    "reuse": ("(host_wired|interaction_ready): true",),
}
_UNHEALTHY = r"Host error:.*|ee repair \S+|\b(installed|host_wired|host_enabled|interaction_ready): false"


class Tables(Model):
    records: Text = "experience_input_records"
    candidates: Text = "experience_candidates"
    jobs: Text = "distillation_jobs"
    nodes: Text = "experience_nodes"


class LearningConfig(Model):
    role: Literal["baseline", "reuse"] = "baseline"

    doctor: Text = "ee doctor {host}"
    healthy: Patterns | None = None
    unhealthy: re.Pattern[str] = re.compile(_UNHEALTHY)
    drift: re.Pattern[str] = re.compile(r"install_drift\W+true")
    drift_file: RepoPath = "dist/plugin/openclaw-plugin.js"
    repair: Text = "ee repair {host}"
    inspect: Text = "ee inspect active"
    drain: Text | None = None  # without it, the end of any turn must work the queue
    mcp: Text = "{host_command} mcp get {plugin_id}"
    mcp_healthy: re.Pattern[str] = re.compile(r"Status:\W*Connected|enabled: true")

    database: Text = "{home}/.experienceengine/sqlite/experienceengine.db"
    tables: Tables = Field(default_factory=Tables)
    columns: dict[str, dict[str, Text]] = {}  # by table: the suite's name for a column, and the plugin's

    tool: Text = "exec"
    arguments: Json = {"command": "{command}"}
    answer: Json = {"compact_hint": "{hint}"}
    retries: Annotated[int, Field(ge=1, le=10)] = 2
    harms_to_retire: Annotated[int, Field(ge=2, le=10)] = 3
    wait: Annotated[float, Field(gt=0, le=600)] = 60

    @property
    def signs_of_health(self) -> tuple[re.Pattern[str], ...]:
        return self.healthy or tuple(map(re.compile, _HEALTHY[self.role]))

    @model_validator(mode="after")
    def _renames_known_columns(self) -> Self:
        known = [f"{table}.{column}" for table, columns in COLUMNS.items() for column in columns]
        for name in (f"{table}.{column}" for table, columns in self.columns.items() for column in columns):
            if name not in known:
                raise ValueError(f"`columns` renames {name}, which the suite does not read. {suggest(name, known)}")
        return self
