import pytest

from tests.support.packs import starter, written


@pytest.fixture(scope="session")
def pool_full(tmp_path_factory):
    """A case that only the starter pack can diagnose."""
    return written(tmp_path_factory.mktemp("starter"), starter()) / "evals/cases/pool-full"
