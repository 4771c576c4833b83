"""The plugin's own commands, and what its doctor says."""

from dataclasses import dataclass
from pathlib import Path

from hostgate.core.template import shell_command
from hostgate.core.text import excerpt, printable
from hostgate.run.worker.rig import Rig
from hostgate.system.files import walk, world_writable
from hostgate.system.process import Result
from hostgate_corpus.learning.config import LearningConfig


def run(rig: Rig, command: str) -> Result:
    """A doctor may exit non-zero to say what it found, so the caller judges the code."""
    values = {**rig.values(), "host": rig.host.format, "host_command": rig.profile.installation.executable}
    return rig.profile.run(shell_command(command, values), env=rig.host.environment(rig.profile))


def unboxed(output: str) -> str:
    """The output with each box-drawn table, as Node's `console.table` prints it, as lines of `column: value`."""
    lines: list[str] = []
    header: list[str] = []
    for line in printable(output).splitlines():
        cells = [cell.strip().strip("'") for cell in line.strip().strip("│").split("│")]
        if not line.lstrip().startswith(("│", "├")):
            header = []
            lines += [] if line.lstrip().startswith(("┌", "└")) else [line]
        elif not header:
            header = cells
        elif "├" not in line:
            lines += [f"{name}: {value}" for name, value in zip(header, cells, strict=False) if name != "(index)"]
    return "\n".join(lines)


@dataclass(frozen=True)
class Diagnosis:
    said: str
    drifted: bool
    complaints: tuple[str, ...]  # drift among them

    def __str__(self) -> str:
        return "; ".join([*self.complaints, f"it says: {excerpt(self.said, 1500) or 'nothing'}"])


def diagnose(config: LearningConfig, result: Result) -> Diagnosis:
    said = unboxed(result.output)
    drift = config.drift.search(said)
    complaints = (
        *([] if result.ok else [f"it exited {result.code}"]),
        *(f"nothing matches '{sign.pattern}'" for sign in config.signs_of_health if not sign.search(said)),
        *(f"it reports '{found[0]}'" for found in (drift, config.unhealthy.search(said)) if found),
    )
    return Diagnosis(said, bool(drift), complaints)


def open_to_all(root: Path) -> list[str]:
    """What anyone may write in a tree, the files that an installer added included."""
    return sorted(name for name, info in ((".", root.stat()), *walk(root)) if world_writable(info.st_mode))
