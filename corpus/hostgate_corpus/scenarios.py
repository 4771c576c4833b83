"""Scenarios that more than one suite judges. Run them through `lab.once`, so that each happens once."""

from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING

from hostgate.core.model import Json
from hostgate.core.turn import Question, Setup, Turn
from hostgate.system.mcp import McpReport, probe

if TYPE_CHECKING:  # planning imports this module, and must stay quick
    from hostgate.run.worker.checks import Checks
    from hostgate.run.worker.lab import Lab


class Order(IntEnum):
    """Where a case goes in a worker's run, so that the host starts as seldom as it can."""

    CONTROL = 0
    INSTALL = 10
    PROBE = 20  # the probe's own settings
    OTHER_SETTINGS = 30
    COLD = 50
    UPGRADE = 60
    UNINSTALL = 80
    LAST = 100


@dataclass(frozen=True)
class BeforeAfter:
    before: Turn
    after: Turn
    settings_before: Json | None
    settings_after: Json | None

    def check_settings_kept(self, check: "Checks") -> None:
        # A plugin may add settings of its own, but those that the user wrote must stay.
        before, after = self.settings_before or {}, self.settings_after or {}
        lost = [key for key, value in before.items() if after.get(key) != value]
        observed = f"lost or changed: {', '.join(lost)}" if lost else f"{len(before)} kept"
        check.that("settings-kept", not lost, "the settings are intact", observed)


def restart(lab: "Lab", question: Question, setup: Setup) -> BeforeAfter:
    """The same turn twice on one profile, with a new process and a new session and nothing rewritten in between."""
    before, rig = lab.ask_here(question, setup), lab.rig
    settings = rig.wanted_settings()
    rig.stop()
    return BeforeAfter(before, rig.ask(question, label=f"{before.label}, after a restart"), settings, rig.settings())


def upgrade(lab: "Lab", question: Question) -> BeforeAfter:
    """Use the previous release with default settings, upgrade in place, and ask again with nothing rewritten."""
    assert lab.job.previous
    rig = lab.empty()
    rig.install(lab.job.previous)
    rig.configure(Setup())
    settings = rig.wanted_settings()
    before = rig.ask(question)
    rig.install(lab.job.reversioned or lab.job.artifact)
    return BeforeAfter(before, rig.ask(question), settings, rig.settings())


def describe_upgrade(lab: "Lab") -> str:
    job = lab.job
    assert job.previous
    copy = f" (a copy of the unreleased {job.artifact.version}, given a higher version)" if job.reversioned else ""
    return f"{job.previous.version} → {(job.reversioned or job.artifact).version}{copy}"


def mcp_reports(lab: "Lab", question: Question, setup: Setup) -> dict[str, McpReport]:
    """Each stdio server of the plugin, launched by hostgate in the profile that the turn ran on."""
    servers = lab.ask_here(question, setup).inspection.mcp
    return {server.name: probe(lab.rig.profile, server) for server in servers if server.argv}
