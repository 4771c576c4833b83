"""One previous release for a whole range.

Left alone, each commit would upgrade from the release nearest to it, so the question would change at every tag.
"""

from collections.abc import Callable
from dataclasses import replace

from hostgate.core.plan import Plan, Revision
from hostgate.run.options import Options
from hostgate.run.planning import make_plan
from hostgate.run.project import Project


def _common(project: Project, options: Options, plan: Plan, label: str, good: str) -> Revision | None:
    """The bad end's previous release, or the newest one before it that `good` holds: no step may be a downgrade."""
    release = plan.host(label).previous
    while release and not project.source.contains(good, release.commit):
        earlier = make_plan(project, replace(options, ref=release.commit, only=(), dirty=False)).host(label).previous
        if earlier == release:  # the user named it
            break
        release = earlier or Revision(commit=good, name=good[:10], version="")
    return release


def pin_previous(project: Project, options: Options, plan: Plan, good: str, say: Callable[[str], object]) -> Project:
    """The project with each host's previous release written into its target. `plan` is that of the bad end."""
    hosts = dict(project.target.hosts)
    for label in dict.fromkeys(cell.host for cell in plan.chosen() if cell.stage == "upgrade"):
        if release := _common(project, options, plan, label, good):
            driver = plan.host(label).driver
            hosts[driver] = hosts[driver].model_copy(update={"previous": release.commit})
            say(f"{label}: every commit is upgraded from {release.name}. --from names another release.")
    return replace(project, target=project.target.model_copy(update={"hosts": hosts}))
