import pytest

from tests.support.agents.clis import CLIS
from tests.support.agents.mock_model import MockModel
from tests.support.agents.real_agent import RealAgent
from tests.support.installation import Installation


@pytest.fixture
def maiterm(tmp_path):
    with Installation(tmp_path) as installation:
        yield installation


@pytest.fixture(params=list(CLIS))
def real(request, maiterm):
    with MockModel() as model:
        agent = RealAgent.set_up(maiterm, request.param, model).start()
        yield agent
        print(agent.tab.screen())  # pytest shows this only for a test that failed


@pytest.fixture(params=list(CLIS))
def setup(request, maiterm):
    with MockModel() as model:
        yield RealAgent.set_up(maiterm, request.param, model)
