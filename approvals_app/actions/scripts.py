"""Asking whether a script may run, and the answer.

An approval belongs to a host, not to a project, so each of these takes the installation's lock first.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from typing import Any

from django.utils import timezone

from approvals_app import controls, signals
from approvals_app.actions.notifications import notify
from approvals_app.legible import check_legible
from approvals_app.models import DecisionKind, ScriptApproval
from approvals_app.queries import scripts
from maiterm.common import limits
from maiterm.common.errors import Forbidden, Refused
from maiterm.common.text import plural
from maiterm.core import access
from maiterm.core.actors import Actor
from maiterm.core.changes import changing
from maiterm.core.controls import Control
from maiterm.core.models import Preferences, Tab
from maiterm.delivery.actions import pruning

State = ScriptApproval.State


def request_approval(*, tab: Tab, folder: str, script: str) -> ScriptApproval:
    """The approval that stands for this script, or a new one. The caller holds the installation's lock."""
    check_legible("script", limits.PROMPT.check("script", script, required=True))
    return ScriptApproval.objects.filter(state__in=ScriptApproval.STANDING).get_or_create(
        host=tab.host,
        fingerprint=scripts.fingerprint_of(folder=folder, script=script),
        defaults={"folder": folder, "script": script, "project_id": tab.project_id},
    )[0]


def announce_card(*, actor: Actor, approval: ScriptApproval, tab: Tab) -> None:
    """Call this once a follow-up of `tab` uses the approval. Only the first to wait on it notifies."""
    if waiting := scripts.asking(approval=approval).get(approval.pk):
        _record(actor, approval, tab, "asked")
        if len(waiting) == 1:
            _notify(approval, tab)


def allow_script(*, actor: Actor, approval: ScriptApproval, digest: str) -> ScriptApproval:
    return _answer(actor, approval, digest, State.ALLOWED)


def allow_own_script(*, actor: Actor, approval: ScriptApproval) -> None:
    """For one that the user has just written themselves. It brings `approval` up to date."""
    if approval.state != State.ALLOWED:
        with _locked(actor, approval, controls.ALLOW) as (_, uses):
            _save(actor, approval, uses, State.ALLOWED)


def decline_script(*, actor: Actor, approval: ScriptApproval, digest: str) -> ScriptApproval:
    return _answer(actor, approval, digest, State.DECLINED)


def revoke_script(*, actor: Actor, approval: ScriptApproval) -> ScriptApproval:
    """Whatever still waits on the script stops running it, and asks again."""
    with _locked(actor, approval, controls.REVOKE) as (approval, uses):
        _save(actor.vouched_for(), approval, uses, State.REVOKED)
    return approval


def prune_approvals(*, now: datetime) -> None:
    """An allowed script stays, so that it is never asked about again."""
    before = now - pruning.KEPT_FOR
    unused = ScriptApproval.objects.filter(follow_ups=None, created_at__lt=before)
    pruning.delete_some(unused.exclude(state=State.ALLOWED).exclude(answered_at__gte=before))


def on_preferences_changed(*, preferences: Preferences, changed: set[str], actor: Actor, **_: Any) -> None:
    if "run_scripts_without_asking" in changed:
        for first, *_others in scripts.asking(tab__host__owner=preferences.pk).values():
            _notify(first.approval, first.tab)


def _answer(actor: Actor, approval: ScriptApproval, digest: str, answer: ScriptApproval.State) -> ScriptApproval:
    with _locked(actor, approval, controls.ALLOW if answer == State.ALLOWED else controls.DECLINE) as (approval, uses):
        uses = [use for use in uses if not access.owner_left(use.tab)]
        if not uses:
            raise Refused("not_waiting", "No follow-up waits on this script any more, so there is nothing to answer.")
        if digest not in map(scripts.digest_of, uses):
            raise Refused("card_changed", "That digest is not of this card as it is now. Read the card again.")
        _save(actor, approval, uses, answer)
    return approval


@contextmanager
def _locked(
    actor: Actor, approval: ScriptApproval, control: Control[controls.Shown]
) -> Iterator[tuple[ScriptApproval, list[scripts.Use]]]:
    if actor.user is None:
        raise Forbidden("humans_only", "Only the user answers for a watch script.")
    with changing(None, actor.vouched_for()), ExitStack() as locks:
        approval = scripts.approval_for(actor.user, approval.pk)
        control.check(actor, controls.Shown(approval))
        for project_id in sorted({use.tab.project_id for use in scripts.uses(approval=approval)}):
            locks.enter_context(changing(project_id, actor.vouched_for()))
        yield approval, scripts.uses(approval=approval)


def _save(actor: Actor, approval: ScriptApproval, uses: list[scripts.Use], state: ScriptApproval.State) -> None:
    approval.state, approval.answered_by, approval.answered_at = state, actor.name, timezone.now()
    approval.save(update_fields=["state", "answered_by", "answered_at"])
    for tab in dict.fromkeys(use.tab for use in uses) or [None]:
        _record(actor, approval, tab, state.value)
    signals.approval_changed.send(ScriptApproval, approval=approval, actor=actor)


def _record(actor: Actor, approval: ScriptApproval, tab: Tab | None, action: str) -> None:
    with changing(tab.project_id if tab else None, actor) as log:
        log.record("script_approval", approval.pk, action, tab=tab.pk if tab else None)


def _notify(approval: ScriptApproval, tab: Tab) -> None:
    cards = scripts.asking(tab__host__owner=tab.host.owner_id).values()
    names = ", ".join(dict.fromkeys(use.tab.name for waiting in cards for use in waiting))
    body = names if len(cards) == 1 else f"{names} ({plural(len(cards), 'script')})"
    notify(
        user=tab.host.owner, kind=DecisionKind.SCRIPT, subject_id=approval.pk, title="Allow a watch script?", body=body
    )
