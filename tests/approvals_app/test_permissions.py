import json

import pytest

from approvals_app.models import Notification
from approvals_app.permissions import actions
from maiterm.common import limits
from maiterm.common.errors import Invalid
from tests.factories import UserFactory
from tests.support.clients import Api

QUESTIONS = [{"question": text, "options": [{"label": "Pears"}, {"label": "Plums"}]} for text in ("A?", "B?")]


@pytest.fixture
def verdicts(monkeypatch):
    sent = []
    monkeypatch.setattr(actions, "look_up", lambda host, call: sent.append(call.args) or {"taken": True})
    return sent


@pytest.fixture
def ask(tab, host_end, api):
    def ask(tool, given, *, ring=False):
        host_end.request("permission.open", tab=tab.pk, key="k", tool=tool, input=json.dumps(given), ring=ring)
        return card_of(api)

    return ask


def card_of(api):
    return next(iter(api.get("decisions/").json()["results"]), None)


def press(api, card, name, **typed):
    [action] = [each for each in card["actions"] if each["name"] == name]
    return api.post(action["path"], action["body"] | typed)


def test_a_card_shows_every_field_and_its_allow_works_once(ask, api, verdicts, project):
    card = ask("Bash", {"command": "make\nrm -r build", "dangerouslyDisableSandbox": True})
    shown = [(part["label"], part["text"]) for part in card["parts"]]
    assert shown == [("command", "make\nrm -r build"), ("dangerouslyDisableSandbox", "true")]
    assert [press(api, card, "allow").status_code for _ in range(2)] == [200, 409]
    assert verdicts == [{"key": "k", "allow": True, "reason": "", "answers": []}]
    log = api.get(f"projects/{project.pk}/changes/")
    assert [each["action"] for each in log.json()["results"]] == ["closed", "allow_given", "asked"]
    assert "rm -r" not in log.text


@pytest.mark.parametrize(
    "command", ["ls \u202e; rm x", "ls\rrm x", "ls\x1b[8m rm x", "x" * (limits.DETAIL.size + 1)], ids=len
)
def test_what_cannot_be_shown_truthfully_can_only_be_denied(ask, api, verdicts, command):
    card = ask("Bash", {"command": command})
    assert ([each["name"] for each in card["actions"]], card["permission"]["input"]) == (["deny"], None)
    assert api.post(f"permissions/{card['id']}/allow/", {"digest": card["digest"]}).json()["code"] == "not_legible"
    press(api, card, "deny", text="Too odd")
    assert verdicts == [{"key": "k", "allow": False, "reason": "Too odd", "answers": []}]


def test_an_answer_that_the_host_did_not_take_is_not_reported_as_given(ask, api, monkeypatch):
    monkeypatch.setattr(actions, "look_up", lambda host, call: {"taken": False})
    assert press(api, ask("Bash", {"command": "ls"}), "allow").json()["code"] == "already_answered"
    assert card_of(api) is None


def test_questions_are_asked_in_turn_and_a_second_tap_does_not_answer_the_next(ask, api, verdicts):
    first = ask("AskUserQuestion", {"questions": QUESTIONS})
    assert [press(api, first, "option_2").status_code for _ in range(2)] == [200, 409]
    assert (card_of(api)["text"], verdicts) == ("B?", [])
    press(api, card_of(api), "answer", text="Quinces")
    assert verdicts == [{"key": "k", "allow": True, "reason": "", "answers": ["Plums", "Quinces"]}]


def test_nobody_else_sees_or_answers_a_card(ask, verdicts):
    card, other = ask("Bash", {"command": "ls"}), Api(UserFactory(is_superuser=True))
    assert (card_of(other), press(other, card, "allow").status_code, verdicts) == (None, 409, [])


def test_a_card_rings_once_and_without_its_input(ask):
    for ring in (False, True, True):
        ask("Bash", {"command": "login --key secret"}, ring=ring)
    assert list(Notification.objects.values_list("title", "body")) == [("main: Allow this?", "Bash")]


def test_an_input_that_cannot_be_stored_gets_no_card(ask, api):
    with pytest.raises(Invalid):
        ask("Bash", {"command": "\ud800"})
    assert card_of(api) is None
