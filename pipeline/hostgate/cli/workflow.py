"""Writes the release-gate workflow into a plugin's repository."""

from pathlib import Path

from hostgate.core.errors import InputError

WORKFLOW = Path(".github/workflows/release-gate.yml")
NEXT_STEP = "The workflow runs the hostgate in .github/hostgate. Add it there: git submodule add URL .github/hostgate"

# In a checkout this is a link to ci/release-gate.yml. The wheel holds the file itself.
_TEMPLATE = Path(__file__).with_name(WORKFLOW.name)


def write_workflow(repository: Path) -> Path:
    """Return the path of the workflow. A different file in its place is an InputError, and stays as it is."""
    path, text = repository / WORKFLOW, _TEMPLATE.read_bytes()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_file() and path.read_bytes().splitlines() == text.splitlines():
            return path
        if path.exists() or path.is_symlink():
            raise InputError(f"{path} exists already, and was left as it is. Move it away to get a new one.")
        with path.open("xb") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    return path
