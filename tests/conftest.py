import pytest
from hypothesis import settings

from hostgate_corpus.samples import write_sample
from toy_project import ToyProject

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture
def sample(tmp_path):
    """The clean retrieval sample, as a repository of this test's own."""
    write_sample(tmp_path / "sample")
    return tmp_path / "sample"


@pytest.fixture
def toy(tmp_path):
    return ToyProject(tmp_path)
