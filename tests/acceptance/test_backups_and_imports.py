"""The data commands as a user runs them, beside a real server and an agent."""

import json

import pytest
from websockets.sync.client import connect

from tests.support.installation import SECONDS, Installation

pytestmark = pytest.mark.processes


@pytest.fixture
def installation(tmp_path):
    with Installation(tmp_path) as running:
        yield running


def test_an_import_reaches_the_project_of_the_folder_and_its_subscribers(installation):
    tab = installation.connect()
    url = f"ws://127.0.0.1:{installation.port}/ws/v1/changes/?project={tab.project}"
    headers = {"Authorization": f"Bearer {installation.home.connection().operator_token}"}
    with connect(url, additional_headers=headers, proxy=None) as stream:
        assert "Imported 2 tasks" in installation.cli("import", "-", stdin="- [ ] Prune\n- [x] Café\n").stdout
        while json.loads(stream.recv(SECONDS))["kind"] != "reset":
            pass
    exported = installation.cli("export", "--project", tab.project, environment={"LANG": "C"}).stdout
    assert [(task["title"], task["lane"]) for task in json.loads(exported)["tasks"]] == [
        ("Prune", "todo"),
        ("Café", "done"),
    ]


def test_after_a_restore_a_delivered_follow_up_is_typed_again_only_when_asked(installation):
    tab = installation.demo()
    follow_up = installation.post(f"tabs/{tab.id}/follow-ups/", prompt="Check the deploy", in_minutes=60)["id"]
    backup = installation.cli("backup").stdout.strip()
    installation.post(f"follow-ups/{follow_up}/send/")
    tab.wait_for_follow_up(follow_up)
    assert "maiterm down" in installation.cli("restore", backup, check=False).stderr

    installation.stop()
    installation.cli("restore", backup)
    installation.start()

    assert tab.wait_for_follow_up(tab.follow_up("A later one"))["id"] == follow_up + 1
    tab.wait_for_follow_up(follow_up, "unconfirmed")
    assert len(tab.transcript.prompts("Check the deploy")) == 1
    installation.post(f"follow-ups/{follow_up}/send/")
    tab.wait_for_follow_up(follow_up)
    tab.wait_for(lambda: len(tab.transcript.prompts("Check the deploy")) == 2, "the copy that was asked for")
