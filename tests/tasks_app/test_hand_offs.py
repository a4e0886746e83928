import pytest

from maiterm.common.errors import Refused
from maiterm.core.actions.preferences import set_preferences
from tasks_app import signals
from tasks_app.actions.agent import create_tasks


@pytest.fixture
def cards(monkeypatch):
    raised = []

    def raise_card(actor, task, target):
        raised.append((task.pk, target.name))
        return True

    monkeypatch.setattr(signals, "HAND_OFF_CARDS", [raise_card])
    return raised


def test_an_agent_claims_an_unclaimed_row_and_releases_its_own(agent, board, cards):
    task = board.add(lane="active")
    agent.update(task, assign_to="me")
    assert board[task]["tab"] == agent.tab.pk
    agent.update(task, assign_to="none")
    assert (board[task]["tab"], board[task]["lane"], cards) == (None, "active", [])


@pytest.mark.parametrize("assign_to", ["me", "none"])
def test_an_agent_cannot_take_or_release_another_tabs_row(agent, peer, assign_to):
    assert agent.cannot_update(peer.add(), assign_to=assign_to).startswith("not_yours:")


def test_a_hand_off_raises_a_card_and_types_nothing_into_the_other_tab(agent, peer, host_end, cards):
    reply = agent.update(task := agent.add(), assign_to="PEER")
    assert f"Assigned #{task} to tab peer. A card was raised for the user. That tab's agent has not been told" in reply
    created = agent.add("Another", assign_to=peer.tab.pk)
    assert cards == [(task, "peer"), (created, "peer")]
    assert peer.ids(scope="tab") == [task, created]
    assert host_end.deliver() == []


def test_with_overlord_off_the_row_is_assigned_and_the_reply_says_nobody_was_told(agent, peer, operator, cards):
    set_preferences(user=operator, overlord=False)
    assert "Nobody was told: Overlord is off" in agent.update(task := agent.add(), assign_to="peer")
    assert (peer.ids(scope="tab"), cards) == ([task], [])


def test_no_card_is_raised_for_an_exempt_tab(api, agent, peer, cards):
    api.patch(f"tabs/{peer.tab.pk}/", {"exempt": True})
    assert "Nobody was told: that tab is exempt" in agent.update(agent.add(), assign_to="peer")
    assert cards == []


def test_retrying_a_create_for_another_tab_makes_no_second_row_or_card(agent, peer, cards):
    assert agent.add(assign_to="peer") == agent.add(assign_to="peer")
    assert len(cards) == 1


def test_a_tab_that_closed_during_its_call_takes_no_task(agent, board):
    board.post(f"tabs/{agent.tab.pk}/close/")
    with pytest.raises(Refused, match="tab_gone"):
        create_tasks(tab=agent.tab, entries=[{"title": "Late"}])


def test_claim_next_takes_the_first_ready_row_and_makes_it_active(agent, peer, board):
    usual, urgent = board.add("Usual"), board.add("Urgent", priority=0)
    agent.add("Waiting", priority=0, block_on=[peer.add("Theirs", priority=0)])
    board.add("Parked", lane="backlog", priority=0)
    own = agent.add("Own")
    assert [agent.claim() for _ in range(4)] == [urgent, usual, own, None]
    assert (board[urgent]["lane"], board[urgent]["tab"]) == ("active", agent.tab.pk)


def test_claim_next_can_keep_to_a_workstream(agent, board):
    board.add("Elsewhere")
    task = board.add("Here", workstream="Auth")
    assert [agent.claim(workstream="auth") for _ in range(2)] == [task, None]


def test_claim_next_picks_up_active_work_that_a_closed_tab_left(agent, peer, board):
    board.add("Fresh")
    left = peer.add("Half done", status="active")
    board.post(f"tabs/{peer.tab.pk}/close/")
    assert agent.claim() == left


def test_one_call_finishes_a_task_and_claims_what_that_freed(agent):
    first = agent.add("First", status="active")
    second = agent.add("Second", block_on=[first], assign_to="none")
    assert agent.claim(updates=[{"id": first, "status": "done"}]) == second


def test_a_refused_claim_undoes_the_updates_of_its_call(agent, board):
    task = agent.add()
    agent.refused("updateTasks", updates=[{"id": task, "status": "done"}], claim_next=True, workstream="Unknown")
    assert board[task]["lane"] == "todo"
