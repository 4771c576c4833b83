import json

import pytest

from hostgate.builder.static import check_path


@pytest.fixture
def write(tmp_path):
    """Writes files into a folder with a space in its name. Tables and lists become JSON, and None removes a file."""
    folder = tmp_path / "my repo"

    def write(files):
        for name, content in files.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink(missing_ok=True)
            else:
                path.write_bytes((content if isinstance(content, str) else json.dumps(content, indent=1)).encode())
        return folder

    return write


@pytest.fixture
def codes():
    return lambda path: {f.code if f.severity == "error" else f"{f.code}?" for f in check_path(path).findings}
