"""The Decisions queue: all that waits for a human, oldest first."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User

from approvals_app.models import DecisionKind
from approvals_app.queries import hand_offs
from approvals_app.queries.scripts import Card, cards_for
from maiterm.core.models import Tab
from maiterm.delivery.models import Message
from maiterm.delivery.queries import alerts_for, message_controls
from tasks_app.api.render import render_questions
from tasks_app.queries.rows import open_questions


@dataclass(frozen=True)
class HandOffCard:
    task: int
    task_title: str
    from_tab_name: str


@dataclass(frozen=True, kw_only=True)
class Decision:
    """Of its last four fields, the one for its kind is set."""

    kind: str
    id: int
    at: datetime
    project: int
    project_name: str
    tab: int | None
    tab_name: str | None
    title: str
    text: str
    controls: list[str]
    question: dict[str, Any] | None = None
    script: Card | None = None
    hand_off: HandOffCard | None = None
    message: Message | None = None


def decisions_for(user: User, tab_id: int | None = None) -> list[Decision]:
    on_tab = {} if tab_id is None else {"tab": tab_id}
    found = [*_questions(user, on_tab), *_scripts(user, tab_id), *_hand_offs(user, on_tab), *_alerts(user, on_tab)]
    return sorted(found, key=lambda decision: (decision.at, decision.kind, decision.id))


def _questions(user: User, on_tab: dict[str, int]) -> list[Decision]:
    questions = list(open_questions(user).filter(**on_tab))
    return [
        Decision(
            kind=DecisionKind.QUESTION.value,
            at=question.asked_at,
            title=row["label"],
            question=row,
            **{name: row[name] for name in ("id", "project", "project_name", "tab", "tab_name", "text", "controls")},
        )
        for question, row in zip(questions, render_questions(user, questions), strict=True)
    ]


def _scripts(user: User, tab_id: int | None) -> list[Decision]:
    shared = ("id", "at", "project", "project_name", "tab", "tab_name", "title", "controls")
    return [
        Decision(
            kind=DecisionKind.SCRIPT.value,
            text=card.name,
            script=card,
            **{name: getattr(card, name) for name in shared},
        )
        for card in cards_for(user, tab_id)
    ]


def _hand_offs(user: User, on_tab: dict[str, int]) -> list[Decision]:
    return [
        Decision(
            kind=DecisionKind.HAND_OFF.value,
            id=hand_off.pk,
            at=hand_off.created_at,
            title=hand_offs.TITLE,
            text=hand_offs.hand_off_words(hand_off),
            controls=hand_offs.hand_off_controls(user, hand_off),
            hand_off=HandOffCard(hand_off.task_id, hand_off.task.title, hand_off.from_tab_name),
            **_where(hand_off.tab),
        )
        for hand_off in hand_offs.hand_offs_for(user).filter(**on_tab)
    ]


def _alerts(user: User, on_tab: dict[str, int]) -> list[Decision]:
    return [
        Decision(
            kind=DecisionKind.ALERT.value,
            id=message.pk,
            at=message.alert_at or message.due_at,
            title=message.get_alert_display(),
            text=message.alert_detail,
            controls=message_controls(user, message),
            message=message,
            **_where(message.tab),
        )
        for message in alerts_for(user).filter(**on_tab)
    ]


def _where(tab: Tab) -> dict[str, Any]:
    return {"project": tab.project_id, "project_name": tab.project.name, "tab": tab.pk, "tab_name": tab.name}
