"""A tool's description decides whether a model reaches for it, so a changed one needs a live P2."""

from hostgate.core.artifact import Artifact
from hostgate.core.record import Demand
from hostgate.core.text import excerpt
from hostgate.core.turn import Question, Setup, Turn
from hostgate.run.worker.checks import Checks
from hostgate.run.worker.lab import Lab
from hostgate.system.files import files_in, holds
from hostgate_corpus import scenarios
from hostgate_corpus.retrieval.config import RetrievalConfig
from hostgate_corpus.retrieval.prompts import POSITIVE

_ON_DEMAND = Setup({"mode": "on_demand"})


def _mentions(artifact: Artifact, tool: str) -> bool:
    return any(holds(artifact.tree / name, [tool.encode()]) for name in files_in(artifact.tree))


def _previous_on_demand(lab: Lab, question: Question) -> Turn:
    assert lab.job.previous
    rig = lab.empty()
    rig.install(lab.job.previous)
    rig.configure(_ON_DEMAND)
    return rig.ask(question)


def watch_description(lab: Lab, check: Checks, config: RetrievalConfig, before: str, after: str) -> None:
    """`before` and `after` are the default modes of the two releases."""
    question, job = config.question(POSITIVE), lab.job
    assert job.previous
    if before == "on_demand":
        old = lab.once(scenarios.upgrade, question).before.tool(config.tool)
    elif _mentions(job.artifact, config.tool) and not (job.previous.siblings or _mentions(job.previous, config.tool)):
        return  # the tool is new, and a host start to confirm that would be wasted
    else:
        old = lab.once(_previous_on_demand, question).tool(config.tool)
    if old is None:
        return
    now = lab.once(scenarios.upgrade, question).after if after == "on_demand" else lab.ask(question, _ON_DEMAND)
    if (new := now.tool(config.tool)) and new.description != old.description:
        reason = f"The description of {config.tool} changed since the previous release"
        check.note(f"{reason}. It was: {excerpt(old.description)} It is: {excerpt(new.description)}")
        check.demands.append(Demand(cells="P2/*/on_demand", hosts=2, reason=reason))
