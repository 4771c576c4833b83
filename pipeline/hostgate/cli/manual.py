"""`hostgate manual`: prepares a commit for a desktop app, asks a person what they see, and stores the answers."""

import platform
import shutil
from collections import defaultdict
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

from hostgate.api.host import HasDesktop
from hostgate.api.registry import FORMATS, HOSTS, SUITES
from hostgate.api.suite import Backstage
from hostgate.builder.build import open_artifact
from hostgate.cli.flags import Flags
from hostgate.cli.opening import open_project, options
from hostgate.cli.terminal import Steps, show
from hostgate.core.artifact import Artifact
from hostgate.core.errors import Exit, InputError, PluginError
from hostgate.core.manual import ManualRecord
from hostgate.core.model import Json
from hostgate.core.plan import Cell, Plan
from hostgate.core.record import Condition, Verdict
from hostgate.core.secrets import Secrets
from hostgate.core.template import render
from hostgate.core.text import printable
from hostgate.recorder.serving import Servers
from hostgate.run.manual import FOLDER
from hostgate.run.planning import make_plan
from hostgate.run.project import Project
from hostgate.run.settings import write_settings
from hostgate.run.single import run_cell
from hostgate.run.suites import suite_configs
from hostgate.system.files import write_atomic
from hostgate.system.janitor import remove_tree

_ANSWERS = {"y": Verdict.PASS, "yes": Verdict.PASS, "n": Verdict.FAIL, "no": Verdict.FAIL}
_ANSWERS |= {"s": Verdict.NOT_RUN, "skip": Verdict.NOT_RUN}


def _ask(question: str) -> str:
    while not (answer := printable(input(f"{question} ")).strip()):
        pass
    return answer


def _step(name: str, text: str) -> Condition:
    show(f"\n{text}")
    while (verdict := _ANSWERS.get(_ask("Is that so? [y]es, [n]o or [s]kip:").lower())) is None:
        pass
    observed = _ask("What did you see?") if verdict is Verdict.FAIL else "confirmed by a person"
    return Condition(
        name=name, verdict=verdict, expected=text, observed="skipped" if verdict is Verdict.NOT_RUN else observed
    )


def _build(project: Project, plan: Plan, label: str, flags: Flags) -> Artifact:
    cell = next(cell for cell in plan.cells if cell.name == f"build/{label}/default")
    record, store = run_cell(project, plan, cell, options(flags), Steps())
    if not record.artifact:
        raise PluginError("builds", "the package builds", record.reason)
    file = store.artifacts / label / "current" / record.artifact.name
    return open_artifact(file, project.target.hosts[flags.name], FORMATS[HOSTS[flags.name].format], project.scratch)


def _fixtures(project: Project, driver: str, cells: list[Cell], folder: Path) -> Json:
    """The suites' placeholders, with their files written into `folder`."""
    values: Json = {}
    with ExitStack() as stack:
        backstage = Backstage(folder, stack.enter_context(Servers()), Secrets(), True, {}, {}, tell=show)
        for name, config in suite_configs(project.target, driver).items():
            if any(cell.suite == name for cell in cells):
                values |= stack.enter_context(SUITES[name].stage(config, backstage))
    return values


def walk_through(flags: Flags) -> int:
    host, folder = HOSTS[flags.name], Path(flags.out, FOLDER).absolute()
    if not isinstance(host, HasDesktop):
        raise InputError(f"{flags.name} has no desktop app to check by hand: `release-check` runs the real host.")
    flags.host = [flags.name]
    with open_project(flags) as project:
        plan = make_plan(project, options(flags))
        label, config = plan.chosen()[0].host, project.target.hosts[flags.name]
        if not (cells := [cell for cell in plan.cells if cell.manual and cell.host == label]):
            raise InputError(f"The suites of this target have nothing to check by hand on {flags.name}.")
        artifact = _build(project, plan, label, flags)
        kit = folder / f"{flags.name}-{artifact.sha256[:12]}"
        remove_tree(kit)
        kit.mkdir(parents=True)
        desktop = host.desktop(artifact, Path(shutil.copy(artifact.file, kit)))
        values = defaultdict(lambda: None, {**_fixtures(project, flags.name, cells, kit), **desktop.places})
    show(f"{artifact.id} {artifact.version} at {plan.commit[:12]}, SHA-256 {artifact.sha256}\n")
    show("\n".join(f"{number}. {step}" for number, step in enumerate(desktop.install, 1)))
    answers, file = {}, folder / f"{flags.name}.json"
    try:
        app = f"{desktop.name} " + _ask(f"\nWhen that is done: which version of {desktop.name} is it?")
        for cell in cells:
            place = render(config.config_file, values) or "the plugin's settings"
            settings = kit / f"{cell.variant}{Path(place).suffix or '.json'}"
            write_settings(settings, render(config.config, values | cell.params["values"]))
            show(f"\n== {cell.variant} ==\nCopy {settings} to {place}")
            answers[cell.variant] = tuple(_step(*step) for step in cell.params["steps"].items())
            today = datetime.now(UTC).date().isoformat()
            record = ManualRecord(
                host=flags.name,
                app=app,
                system=platform.platform(),
                date=today,
                artifact=artifact.shipped,
                cells=answers,
            )
            write_atomic(file, record.model_dump_json(indent=1))
    except EOFError:
        raise InputError(f"The answers ended early; {len(answers)} of {len(cells)} lists are stored.") from None
    show(f"\nStored in {file}. A release check with this --out merges it; elsewhere pass it with --manual.")
    return Exit.OK if all(c.verdict is Verdict.PASS for own in answers.values() for c in own) else Exit.NO_GO
