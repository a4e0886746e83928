import pytest

from tests.factories import TabFactory
from tests.support.tasks import Board, Worker


@pytest.fixture
def agent(tab):
    return Worker(tab)


@pytest.fixture
def peer(project, host):
    return Worker(TabFactory(project=project, host=host, name="peer"))


@pytest.fixture
def board(api, project):
    return Board(api, project)
