import hashlib
import hmac
import json
import urllib.request

import pytest

from tests.support.agents.real_agent import RealAgent
from tests.support.installation import Tab
from tests.support.repositories import repository

pytestmark = pytest.mark.agents


def send_as_github(webhook, body):
    signature = hmac.new(webhook["secret"].encode(), body, hashlib.sha256).hexdigest()
    headers = {"X-Hub-Signature-256": f"sha256={signature}", "X-GitHub-Delivery": "72d3162e"}
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(urllib.request.Request(webhook["url"], body, headers), timeout=60) as response:
        return json.load(response)


@pytest.mark.parametrize("setup", ["claude"], indirect=True)
def test_a_real_cli_in_a_new_worktree_is_woken_by_a_condition_and_once_by_a_webhook(setup, maiterm):
    repository(maiterm.folder)
    maiterm.cli("conditions", "add", "ci", "--about", "a run id", "--script", 'echo "run $MAITERM_VALUE in $PWD"')
    webhook = json.loads(maiterm.cli("webhooks", "add", "deploy", "--json").stdout)
    run = ("run", setup.cli.name, "--name", "picker", "--worktree", "--detach", "--json", "--", *setup.cli.arguments)
    tab = Tab(maiterm, **json.loads(maiterm.cli(*run, environment=setup.environment).stdout))
    real = RealAgent(tab, setup.cli, setup.model)
    real.wait_for_first_start()

    real.submit('do:tool createFollowUp {"prompt": "Merge it now.", "condition": "ci", "value": "4711"}')
    real.tab.wait_for(lambda: real.model_has_heard("| run 4711 in "), "the condition's output")
    real.finish_turn("| run 4711 in ")
    assert real.tab.row()["folder"] != str(maiterm.folder)
    assert real.tab.row()["folder"] in real.typed_messages()[0]
    assert maiterm.rows("decisions/") == []

    real.call("createFollowUp", prompt="Smoke-test it.", webhook="deploy")
    assert send_as_github(webhook, b"v2 is live")["woke"] == 1
    real.finish_turn("| v2 is live")
    real.call("createFollowUp", prompt="The next one.", webhook="deploy")
    assert send_as_github(webhook, b"v2 is live") == {"woke": 0, "repeated": True}
    assert len(real.typed_messages()) == 2
    assert "woke picker" in maiterm.cli("webhooks", "deliveries", "deploy").stdout
