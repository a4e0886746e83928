"""A human settles a question. The first to do so wins."""

from collections.abc import Iterator
from contextlib import contextmanager

from maiterm.common import limits
from maiterm.common.errors import Invalid, Refused
from maiterm.common.text import one_line, parse_id, shorten
from maiterm.core.actors import Actor
from maiterm.delivery.actions.outbox import queue_message
from maiterm.delivery.framing import defuse
from maiterm.delivery.models import Message
from tasks_app import controls, inputs, messages, words
from tasks_app.actions import steps
from tasks_app.actions.batch import Batch, editing
from tasks_app.lanes import Lane
from tasks_app.messages import Told
from tasks_app.models import Question, Task
from tasks_app.queries.titles import Titles

State = Question.State

_QUESTION_QUOTED = 300
_CLOSED: dict[str, str] = {
    State.ANSWERED: "That question has already been answered",
    State.DISMISSED: "That question has been dismissed",
    State.CLEARED: "That question was withdrawn, or its task moved on",
}


def answer_question(
    *, actor: Actor, question: Question, text: str | None = None, option: int | str | None = None, confirm: bool = False
) -> Told:
    """With `confirm`, or with neither text nor an option, the choice is "I've done it" or "It arrived"."""
    text = limits.PROMPT.check("text", text or "").strip()
    with _settling(actor, question, State.ANSWERED) as (batch, task, question):
        chosen = "" if option is None else _chosen(question, option)
        if not chosen and (confirm or not text):
            chosen = _confirmation(question)
        answer = " — ".join(filter(None, [chosen, text]))
        steps.add_note(batch, task, one_line(f"Answered “{shorten(question.text, _QUESTION_QUOTED)}”: {answer}"))
        task.message = _say(actor, task, question, chosen, text)
        Question.objects.filter(pk=question.pk).update(answer=answer, answered_at=batch.now, message=task.message)
        if task.message is None:
            return Told.nobody(task, "the tab that asked is closed. The answer is in the task's log")
        return Told.by(task, task.message)


def dismiss_question(*, actor: Actor, question: Question) -> Task:
    with _settling(actor, question, State.DISMISSED) as (batch, task, question):
        steps.add_note(batch, task, f"Handled in the tab: “{shorten(question.text, _QUESTION_QUOTED)}”")
    return task


@contextmanager
def _settling(actor: Actor, question: Question, state: State) -> Iterator[tuple[Batch, Task, Question]]:
    with editing(question.task.project_id, actor) as batch:
        task = batch.editable(question.task_id)
        question = Question.objects.select_related("tab__host").get(pk=question.pk)
        if question.state == State.REPLACED:
            raise Refused("question_changed", "The agent has changed its question, so nothing was sent. Read it again.")
        if question.state != State.OPEN:
            raise Refused("question_closed", f"{_CLOSED[question.state]}, so nothing was sent.")
        control = controls.ANSWER if state == State.ANSWERED else controls.DISMISS
        control.check(actor, controls.Placed(task, question.tab))
        steps.close_question(batch, task, state)
        steps.move(batch, task, Lane.ACTIVE)
        yield batch, task, question


def _say(actor: Actor, task: Task, question: Question, chosen: str, text: str) -> Message | None:
    if question.tab is None:
        return None
    answer = "\n".join(filter(None, [defuse(chosen), text]))  # an agent wrote the options
    return queue_message(
        actor=actor,
        tab=question.tab,
        kind=messages.ANSWER,
        heading=f"from the user, on task #{task.pk} {words.quoted(task.title)}",
        text=f"You asked: {defuse(shorten(question.text, _QUESTION_QUOTED))}\nAnswer: {answer}",
        by_human=True,
    )


def _chosen(question: Question, option: int | str) -> str:
    options: list[str] = question.options
    index = _index_by_text(question, option) if isinstance(option, str) else None
    index = parse_id(option) if index is None else index
    if index is None or index >= len(options):
        wanted = f"its text, or its index from 0 to {len(options) - 1}" if options else "text: it has no options"
        raise Invalid("invalid", f"That is not an option of this question. Give {wanted}.")
    return options[index]


def _index_by_text(question: Question, text: str) -> int | None:
    """As it was shown, with titles in place of ids; or as the agent wrote it."""
    titles = Titles(question.options)
    shown = [titles.put_in(question.task.project_id, option) for option in question.options]
    index = inputs.option_index(text, shown)
    return inputs.option_index(text, question.options) if index is None else index


def _confirmation(question: Question) -> str:
    if question.kind not in words.CONFIRMATIONS:
        raise Invalid("invalid", "The answer is empty. Choose an option, or write one.")
    return words.CONFIRMATIONS[question.kind]
