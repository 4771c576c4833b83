"""What a person saw in a desktop app. Users keep these files, so a change of shape needs a new `format`."""

from pathlib import Path
from typing import Literal

from hostgate.core.errors import InputError
from hostgate.core.model import Model
from hostgate.core.record import Condition, Shipped


class ManualRecord(Model):
    format: Literal[1] = 1
    host: str
    app: str  # its name and version, as the person gave it
    system: str
    date: str
    artifact: Shipped
    cells: dict[str, tuple[Condition, ...]]  # by variant


def load_manual(path: Path) -> ManualRecord:
    try:
        return ManualRecord.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read the manual record {path}: {error.strerror}.") from None
    except ValueError:
        raise InputError(f"{path} is not a manual record. Write one with `hostgate manual HOST`.") from None
