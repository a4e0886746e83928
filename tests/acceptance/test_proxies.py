import pytest

from tests.support.agents.mock_model import MockModel
from tests.support.installation import Installation

pytestmark = pytest.mark.processes


def test_nothing_of_maiterms_own_goes_through_the_users_proxy(tmp_path):
    with MockModel() as proxy:
        names = [f"{scheme}_proxy" for scheme in ("http", "https", "all", "ws", "wss", "socks")]
        environment = dict.fromkeys([*names, *map(str.upper, names)], proxy.url)
        with Installation(tmp_path, environment=environment) as maiterm:
            tab = maiterm.demo()
            tab.wait_for_follow_up(tab.follow_up('do:tool createTasks {"tasks": [{"title": "Weigh the crates"}]}'))
            tab.wait_for(lambda: "Weigh the crates" in maiterm.cli("tasks").stdout, "the task")
        assert not proxy.proxied
