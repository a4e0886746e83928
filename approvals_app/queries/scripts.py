"""Script approvals and their cards.

A card is not stored. It is up while a follow-up waits on a script that may not run, so it comes and goes with the
follow-up and with the preference that waives approval.
"""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from approvals_app.controls import CARD_CONTROLS, REVOKE, SCRIPT_LETTER, Shown
from approvals_app.models import ScriptApproval
from maiterm.common.errors import NotFound
from maiterm.common.text import plural
from maiterm.core.access import owner_left, visible_projects
from maiterm.core.actors import Actor
from maiterm.core.controls import Action, Offer, Part, Unavailable, allowed, offer, part
from maiterm.core.models import Tab

State = ScriptApproval.State


@dataclass(frozen=True)
class Use:
    """A waiting follow-up's use of a script."""

    approval: ScriptApproval
    tab: Tab
    name: str
    every_seconds: int
    timeout_seconds: int
    prompt: str
    since: datetime


# Each takes lookups on `approval` and `tab`, and gives the uses that match, oldest first.
USES: list[Callable[..., list[Use]]] = []


@dataclass(frozen=True)
class Card:
    id: int
    digest: str
    title: str
    name: str
    schedule: str
    script: str
    folder: str
    host_name: str
    timeout_seconds: int
    lines: int
    characters: int
    footer: str
    prompt: str
    also: str
    project: int
    project_name: str
    tab: int
    tab_name: str
    tabs: list[int]
    at: datetime
    controls: list[str]
    parts: list[Part] = field(default_factory=list)
    reference: str = ""
    actions: list[Action] = field(default_factory=list)
    unavailable: list[Unavailable] = field(default_factory=list)


def all_approvals() -> QuerySet[ScriptApproval]:
    return ScriptApproval.objects.select_related("host__owner__preferences")


def approvals_for(user: User) -> QuerySet[ScriptApproval]:
    return all_approvals().filter(Q(host__owner=user) | Q(project__in=visible_projects(user)))


def approval_for(user: User, approval_id: int) -> ScriptApproval:
    if approval := approvals_for(user).filter(pk=approval_id).first():
        return approval
    raise NotFound(f"There is no script approval {approval_id}.")


def approval_controls(user: User, approval: ScriptApproval) -> list[str]:
    return allowed([REVOKE], Actor.human(user), Shown(approval))


def approval_offer(actor: Actor, approval: ScriptApproval) -> Offer:
    return offer([REVOKE], actor, Shown(approval), approval.pk, letter=SCRIPT_LETTER)


def may_run(approval: ScriptApproval, tab: Tab) -> bool:
    waived = approval.state == State.UNANSWERED and tab.preferences.run_scripts_without_asking
    return approval.state == State.ALLOWED or waived


def uses(**lookups: Any) -> list[Use]:
    return [use for provider in USES for use in provider(**lookups)]


def asking(**lookups: Any) -> dict[int, list[Use]]:
    """By approval, the uses that wait for its answer."""
    found: dict[int, list[Use]] = {}
    for use in uses(approval__state=State.UNANSWERED, **lookups):
        if not (may_run(use.approval, use.tab) or owner_left(use.tab)):
            found.setdefault(use.approval.pk, []).append(use)
    return found


def cards_for(user: User, tab_id: int | None = None) -> list[Card]:
    """A card that several tabs share shows the name, schedule and prompt of the tab that it is listed for."""
    asked = asking(tab__project__in=visible_projects(user)).values()
    cards = [_card(user, sorted(waiting, key=lambda use: use.tab.pk != tab_id)) for waiting in asked]
    return [card for card in cards if tab_id is None or tab_id in card.tabs]


def digest_of(use: Use) -> str:
    """Of all that the card says about what will run."""
    approval = use.approval
    return _sha256(approval.host_id, approval.fingerprint, use.name, use.every_seconds, use.timeout_seconds, use.prompt)


def fingerprint_of(*, folder: str, script: str) -> str:
    return _sha256(folder, script)


def schedule_words(every_seconds: int) -> str:
    """Exact, since a human approves it."""
    for size, unit in ((3600, "h"), (60, "min")):
        if every_seconds > 60 and every_seconds % size == 0:
            return f"every {every_seconds // size} {unit}"
    return f"every {every_seconds:,} s"


def _card(user: User, waiting: list[Use]) -> Card:
    first, *others = waiting
    approval, tab, actor = first.approval, first.tab, Actor.human(user)
    approval.host = tab.host  # which has its owner loaded
    shown = Shown(approval, digest_of(first))
    lines, characters = len(approval.script.splitlines()), len(approval.script)
    also = "; ".join(f"tab {use.tab.name}, {schedule_words(use.every_seconds)}" for use in others)
    card = Card(
        id=approval.pk,
        digest=shown.digest,
        title="Allow this watch script?",
        name=first.name,
        schedule=f"Runs {schedule_words(first.every_seconds)}",
        script=approval.script,
        folder=approval.folder,
        host_name=tab.host.name,
        timeout_seconds=first.timeout_seconds,
        lines=lines,
        characters=characters,
        footer=f"In {approval.folder} on {tab.host.name} · up to {first.timeout_seconds} s a run · "
        f"{plural(lines, 'line')}, {plural(characters, 'character')}",
        prompt=first.prompt,
        also=also and f"Your answer also covers {plural(len(others), 'more follow-up')}: {also}.",
        project=tab.project_id,
        project_name=tab.project.name,
        tab=tab.pk,
        tab_name=tab.name,
        tabs=sorted({use.tab.pk for use in waiting}),
        at=first.since,
        controls=allowed(CARD_CONTROLS, actor, shown),
        **offer(CARD_CONTROLS, actor, shown, approval.pk, letter=SCRIPT_LETTER),
    )
    return replace(
        card,
        parts=[
            *part("fine", card.schedule),
            *part("code", card.script),
            *part("fine", card.footer),
            *part("fine", card.also),
            *part("folded", card.prompt, "The message that will wake the agent"),
        ],
    )


def _sha256(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
