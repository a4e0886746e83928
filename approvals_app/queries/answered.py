"""Questions that have just left Decisions, and whether each agent has its answer."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.utils import timezone

from maiterm.core.access import visible_projects
from maiterm.delivery.models import Message
from maiterm.delivery.queries import messages_for, progress
from tasks_app.models import Question
from tasks_app.queries.titles import Titles

SHOWN_FOR = timedelta(hours=1)


@dataclass(frozen=True)
class Answered:
    id: int
    task: int
    task_title: str
    question: str
    answer: str
    answered_at: datetime
    tab: int | None
    tab_name: str | None
    received: bool
    progress: str


def answered_for(user: User, tab_id: int | None = None) -> list[Answered]:
    """Newest first."""
    recent = Question.objects.filter(
        task__project__in=visible_projects(user),
        state=Question.State.ANSWERED,
        answered_at__gt=timezone.now() - SHOWN_FOR,
        **({} if tab_id is None else {"tab": tab_id}),
    )
    questions = list(recent.select_related("task", "tab").order_by("-answered_at", "-pk"))
    messages = messages_for(user).in_bulk([question.message_id for question in questions])
    titles = Titles(text for question in questions for text in (question.text, *question.options))
    return [_answered(question, messages.get(question.message_id), titles) for question in questions]


def _with_option_titled(question: Question, titles: Titles) -> str:
    """An agent wrote the option. The words after it are the human's own, and stay as they are."""
    chosen = max((option for option in question.options if question.answer.startswith(option)), key=len, default="")
    return titles.put_in(question.task.project_id, chosen) + question.answer.removeprefix(chosen)


def _answered(question: Question, message: Message | None, titles: Titles) -> Answered:
    assert question.answered_at
    return Answered(
        id=question.pk,
        task=question.task_id,
        task_title=question.task.title,
        question=titles.put_in(question.task.project_id, question.text),
        answer=_with_option_titled(question, titles),
        answered_at=question.answered_at,
        tab=question.tab_id,
        tab_name=question.tab.name if question.tab else None,
        received=message is not None and message.state == Message.State.DELIVERED,
        progress=progress(message) if message else "No agent was told, as the tab that asked is gone.",
    )
