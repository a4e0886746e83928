"""Keeping what waits in the outbox about a task true, as the task moves on."""

from django.db.models import QuerySet

from maiterm.core import access
from maiterm.core.actors import SYSTEM
from maiterm.core.models import Tab
from maiterm.core.queries.tabs import unclosed_tabs
from maiterm.delivery.actions.outbox import cancel_message, queue_message
from maiterm.delivery.kinds import Kind
from maiterm.delivery.models import Message
from tasks_app import lanes, messages, words
from tasks_app.actions.batch import Batch
from tasks_app.models import Question, Task


def say_no_answer_is_coming(batch: Batch, task: Task, question: Question, lane: str) -> None:
    """To the tab that waits for one, unless it made the move itself."""
    tab = unclosed_tabs().filter(pk=question.tab_id or 0).first()
    if tab is None or tab == batch.actor.tab:
        return
    # Only a host's owner may have their words typed there, and anyone else may just have written the title.
    title = f" {words.quoted(task.title)}" if batch.actor.user and access.may_act_on(batch.actor, tab.host) else ""
    who = "The user" if batch.actor.user else "Another tab's agent"
    text = (
        f"{who} moved task #{task.pk}{title} to {lanes.LABELS[lane]} without answering your question on it. "
        "No answer is coming, so do not wait for one."
    )
    question.message = queue_message(actor=SYSTEM, tab=tab, kind=messages.NO_ANSWER, text=text, by_human=False)
    question.save(update_fields=["message"])


def take_back_no_answer(batch: Batch, task: Task) -> None:
    for question in _with_untyped(task, messages.NO_ANSWER):
        assert question.message
        cancel_message(actor=batch.actor, message=question.message, outcome="The agent asked again first.")


def forward_answers(batch: Batch, task: Task, tab: Tab) -> None:
    """An answer that is still held follows its task, as an open question does; but never to another owner's host."""
    for question in _with_untyped(task, messages.ANSWER).exclude(message__tab=tab):
        held = question.message
        assert held
        cancel_message(
            actor=batch.actor, message=held, outcome="The task was reassigned first. Its log has the answer."
        )
        if tab.host.owner_id == held.tab.host.owner_id:
            task.message = queue_message(
                actor=SYSTEM, tab=tab, kind=messages.ANSWER, heading=held.heading, text=held.text, by_human=True
            )
            Question.objects.filter(pk=question.pk).update(tab=tab, message=task.message)


def _with_untyped(task: Task, kind: Kind) -> QuerySet[Question]:
    questions = Question.objects.filter(task=task, message__state=Message.State.DUE, message__kind=kind.name)
    return questions.select_related("message__tab__host").order_by("pk")
