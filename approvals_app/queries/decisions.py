"""The Decisions queue: all that waits for a human, oldest first."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet

from approvals_app import controls
from approvals_app.kinds import KINDS, Kind
from approvals_app.models import DecisionKind
from approvals_app.queries import hand_offs
from approvals_app.queries.scripts import Card, asking, cards_for
from maiterm.core.actors import Actor
from maiterm.core.controls import Action, Offer, Part, Unavailable, offer, part
from maiterm.core.models import Tab
from maiterm.delivery.controls import RETRY, message_offer
from maiterm.delivery.models import Message, Snag
from maiterm.delivery.queries import alerts_for, message_controls, snags_for
from tasks_app.api.render import render_questions
from tasks_app.models import Question
from tasks_app.queries.rows import open_questions

SNAG_TITLE = "Something was set aside"


@dataclass(frozen=True)
class HandOffCard:
    task: int
    task_title: str
    from_tab_name: str


@dataclass(frozen=True, kw_only=True)
class Decision:
    """A card is drawn from the fields up to `digest`, whatever its kind. Those after it are for programs."""

    kind: str
    id: int
    at: datetime
    project: int
    project_name: str
    tab: int | None
    tab_name: str | None
    title: str
    text: str
    task: int | None = None
    task_title: str | None = None
    icon: str = "warning"
    tone: str = "yellow"
    parts: list[Part] = field(default_factory=list)
    reference: str = ""
    actions: list[Action] = field(default_factory=list)
    unavailable: list[Unavailable] = field(default_factory=list)
    digest: str = ""  # changes when a card with the same id comes to ask something else

    controls: list[str] = field(default_factory=list)
    body: object = None
    question: dict[str, Any] | None = None
    script: Card | None = None
    hand_off: HandOffCard | None = None
    message: Message | None = None


def decisions_for(user: User, tab_id: int | None = None) -> list[Decision]:
    found = [decision for kind in KINDS.values() for decision in kind.rows(user, tab_id)]
    return sorted(found, key=lambda decision: (decision.at, decision.kind, decision.id))


def on_tab(tab_id: int | None) -> dict[str, int]:
    return {} if tab_id is None else {"tab": tab_id}


def origin(tab: Tab) -> dict[str, Any]:
    return {"project": tab.project_id, "project_name": tab.project.name, "tab": tab.pk, "tab_name": tab.name}


def question_card(row: dict[str, Any]) -> Decision:
    shared = ("id", "project", "project_name", "tab", "tab_name", "text", "task", "task_title", "parts", "controls")
    return Decision(
        kind=QUESTION.name,
        at=row["asked_at"],
        title=row["label"],
        icon="question",
        tone=row["kind"],
        question=row,
        **{name: row[name] for name in (*shared, *Offer.__annotations__)},
    )


def _questions(user: User, tab_id: int | None) -> list[Decision]:
    return [question_card(row) for row in render_questions(user, open_questions(user).filter(**on_tab(tab_id)))]


def _scripts(user: User, tab_id: int | None) -> list[Decision]:
    shared = ("id", "at", "project", "project_name", "tab", "tab_name", "title", "parts", "digest", "controls")
    return [
        Decision(
            kind=SCRIPT.name,
            text=card.name,
            icon="script",
            script=card,
            **{name: getattr(card, name) for name in (*shared, *Offer.__annotations__)},
        )
        for card in cards_for(user, tab_id)
    ]


def _hand_offs(user: User, tab_id: int | None) -> list[Decision]:
    return [
        Decision(
            kind=HAND_OFF.name,
            id=hand_off.pk,
            at=hand_off.created_at,
            title=hand_offs.TITLE,
            text=hand_offs.hand_off_words(hand_off),
            task=hand_off.task_id,
            task_title=hand_off.task.title,
            icon="handoff",
            tone="review",
            controls=hand_offs.hand_off_controls(user, hand_off),
            hand_off=HandOffCard(hand_off.task_id, hand_off.task.title, hand_off.from_tab_name),
            **origin(hand_off.tab),
            **offer(controls.HAND_OFF_CONTROLS, Actor.human(user), hand_off, hand_off.pk, letter="h"),
        )
        for hand_off in hand_offs.hand_offs_for(user).filter(**on_tab(tab_id))
    ]


def _alerts(user: User, tab_id: int | None) -> list[Decision]:
    return [
        Decision(
            kind=ALERT.name,
            id=message.pk,
            at=message.alert_at or message.due_at,
            title=message.get_alert_display(),
            text=message.alert_detail,
            tone="bad",
            parts=part("folded", message.text, "The message"),
            controls=message_controls(user, message),
            message=message,
            **origin(message.tab),
            **message_offer(Actor.human(user), message),
        )
        for message in alerts_for(user).filter(**on_tab(tab_id))
    ]


def _snags(user: User, tab_id: int | None) -> list[Decision]:
    return [
        Decision(
            kind=SNAG.name,
            id=snag.pk,
            at=snag.since,
            title=SNAG_TITLE,
            text=snag.detail,
            tone="bad",
            parts=part("fine", "It holds up nothing else, and is tried every minute. The server's log has more."),
            **origin(snag.tab),
            **offer([RETRY], Actor.human(user), snag, snag.pk, letter="e"),
        )
        for snag in snags_for(user).filter(**on_tab(tab_id))
    ]


def open_ids(rows: QuerySet[Any], ids: list[int]) -> set[int]:
    return set(rows.filter(pk__in=ids).values_list("pk", flat=True))


QUESTION = Kind(
    DecisionKind.QUESTION.value,
    _questions,
    lambda ids: open_ids(Question.objects.filter(state=Question.State.OPEN), ids),
)
SCRIPT = Kind(DecisionKind.SCRIPT.value, _scripts, lambda ids: set(asking(approval__in=ids)), shared_key="scripts")
# A hand-off stops no agent, so it rings no phone.
HAND_OFF = Kind(
    DecisionKind.HAND_OFF.value,
    _hand_offs,
    lambda ids: open_ids(hand_offs.open_hand_offs(), ids),
    shared_key="hand-offs",
    rings_phone=False,
)
ALERT = Kind(
    DecisionKind.ALERT.value, _alerts, lambda ids: open_ids(Message.objects.filter(alert_at__isnull=False), ids)
)
SNAG = Kind("snag", _snags, lambda ids: open_ids(Snag.objects.all(), ids), shared_key="snags")
