import pytest

from tests.support.shifts import Night


@pytest.fixture
def night(clock, tab):
    return Night(tab, clock)
