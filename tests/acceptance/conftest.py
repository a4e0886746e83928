import pytest

from tests.support.installation import Installation


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One installation for a module's tests. Each test has its own tab, and leaves the server running."""
    with Installation(tmp_path_factory.mktemp("maiterm")) as installation:
        yield installation
