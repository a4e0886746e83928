from functools import partial

import pytest

from maiterm.common.errors import Refused
from maiterm.delivery.models import Message
from tasks_app.actions.answers import answer_question
from tasks_app.models import Question, Task
from tests.factories import TabFactory
from tests.support.races import at_once
from tests.support.tasks import Worker

pytestmark = pytest.mark.django_db(transaction=True)


def try_update(worker, task, **fields):
    return lambda: not worker.reply("updateTasks", updates=[{"id": task, **fields}]).is_error


@pytest.fixture
def eight(project, host):
    return [Worker(TabFactory(project=project, host=host)) for _ in range(8)]


def test_edits_of_different_fields_and_edges_all_survive(agent, peer, board):
    task, edges = agent.add(), []
    for n in range(20):
        edges += agent.create(f"A{n}", f"B{n}")
        at_once(
            partial(agent.update, task, title=f"Title {n}", block_on=[edges[-2]]),
            partial(peer.update, task, detail=f"Detail {n}", block_on=[edges[-1]]),
        )
        assert Task.objects.values_list("title", "detail").get(pk=task) == (f"Title {n}", f"Detail {n}")
    assert [blocker["id"] for blocker in board[task]["blockers"]] == edges


def test_eight_clients_create_25_rows_each(eight):
    def create(worker):
        return [worker.add(f"Row {n}", workstream="Shared") for n in range(25)]

    made = at_once(*(partial(create, worker) for worker in eight))
    assert len({task for tasks in made for task in tasks}) == Task.objects.count() == 200


def test_eight_agents_draining_a_board_never_get_the_same_row(agent, eight):
    tasks = agent.create(*map(str, range(40)), assign_to="none")
    drained = at_once(*(partial(list, iter(worker.claim, None)) for worker in eight))
    assert sorted(task for some in drained for task in some) == tasks


def test_of_tabs_that_claim_one_row_at_once_one_wins(agent, eight):
    task = agent.add(assign_to="none")
    assert sum(at_once(*(try_update(worker, task, assign_to="me") for worker in eight))) == 1


def test_two_halves_of_a_loop_cannot_both_be_added(agent, peer):
    for n in range(5):
        a, b = agent.create(f"A{n}", f"B{n}")
        assert sum(at_once(try_update(agent, a, block_on=[b]), try_update(peer, b, block_on=[a]))) == 1


def test_of_answers_given_at_once_one_is_sent(agent, human):
    agent.update(agent.add(), ask={"text": "Which?"})

    def answer():
        try:
            return bool(answer_question(actor=human, question=Question.objects.get(), text="This"))
        except Refused:
            return False

    assert sum(at_once(*[answer] * 4)) == Message.objects.count() == 1
