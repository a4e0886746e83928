import pytest

from tests.support.follow_ups import Desk


@pytest.fixture
def desk(clock, tab):
    return Desk(tab, clock)
