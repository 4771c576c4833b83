"""Shares the turn on the bare host between the runs of one bisect, in which only the plugin changes."""

import shutil
from collections.abc import Callable
from dataclasses import replace

from pydantic import TypeAdapter

from hostgate.core.model import digest
from hostgate.core.turn import Question, Turn
from hostgate.recorder.dialect import Dialect
from hostgate.recorder.reading import Baseline
from hostgate.run.job import Job
from hostgate.system.files import write_atomic

WITNESSES = 2


def shared_control(job: Job, dialect: Dialect, question: Question, ask: Callable[[], Turn]) -> Turn:
    """An earlier worker's control, once two have shown that this host sends the same in any worker. Else `ask`."""
    if job.controls is None or any(cell.reads_all or not cell.with_plugin for cell in job.cells):
        return ask()
    folder, turns = job.controls / digest(job.installation.model_dump(), question.prompt), TypeAdapter(Turn)
    earlier = [turns.validate_json(file.read_bytes()) for file in folder.glob("*.json")]
    baselines = [Baseline.of(dialect, turn.requests, question.prompt) for turn in earlier]
    if len(earlier) >= WITNESSES and all(baseline == baselines[0] for baseline in baselines):
        return earlier[0]
    if (turn := ask()).completed:
        folder.mkdir(parents=True, exist_ok=True)
        log = shutil.copyfile(turn.log, folder / f"{job.folder.name}.log")  # the worker's folder goes with its step
        write_atomic(log.with_suffix(".json"), turns.dump_json(replace(turn, log=log)).decode())
    return turn
