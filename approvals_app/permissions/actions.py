from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db.models import QuerySet

from approvals_app.actions.notifications import notify
from approvals_app.permissions import controls
from approvals_app.permissions.models import PermissionRequest
from approvals_app.permissions.queries import PERMISSION, request_for
from approvals_app.permissions.showing import Shown
from maiterm.common import limits, lookup_wire
from maiterm.common.errors import Refused
from maiterm.common.text import shorten
from maiterm.core.access import owner_left
from maiterm.core.actors import Actor
from maiterm.core.changes import changing
from maiterm.core.controls import Control
from maiterm.core.models import Tab
from maiterm.stack.actions.lookups import look_up


def open_request(*, actor: Actor, tab: Tab, key: str, tool: str, input: str, ring: bool) -> None:
    """Its host says this again when the time to ring has come."""
    if owner_left(tab):
        raise Refused("not_a_member", "Nobody could answer the card.")
    with changing(tab.project_id, actor):
        request, new = PermissionRequest.objects.get_or_create(
            tab=tab, key=key, defaults={"tool": tool, "input": input}
        )
        if new:
            _audit(actor, request, "asked")
        if ring and PermissionRequest.objects.filter(pk=request.pk, rung=False).update(rung=True):
            shown = Shown(request)
            title = f"{tab.name}: {shown.title}"  # not the input, which would pass through a push service
            notify(user=tab.host.owner, kind=PERMISSION.name, subject_id=request.pk, title=title, body=shown.text)


def close_requests(*, actor: Actor, requests: QuerySet[PermissionRequest]) -> None:
    for request in requests.select_related("tab"):
        with changing(request.tab.project_id, actor):
            if PermissionRequest.objects.filter(pk=request.pk).delete()[0]:
                _audit(actor, request, "closed")


def allow(*, actor: Actor, request: PermissionRequest, digest: str) -> str:
    with _answering(controls.ALLOW, actor, request, digest):
        pass
    return "Your Allow went to the agent." + _send(actor, request, allow=True)


def deny(*, actor: Actor, request: PermissionRequest, digest: str, text: str = "") -> str:
    with _answering(controls.DENY, actor, request, digest):
        limits.PROMPT.check("text", text)
    return "Your Deny went to the agent." + _send(actor, request, allow=False, reason=text.strip())


def answer(*, actor: Actor, request: PermissionRequest, digest: str, text: str) -> str:
    """The agent gets its answers together, after the last."""
    with _answering(controls.ANSWER, actor, request, digest) as shown:
        answers = [*shown.request.answers, limits.PROMPT.check("text", text, required=True)]
        if len(answers) < len(shown.questions):
            PermissionRequest.objects.filter(pk=request.pk).update(answers=answers)
            return "Noted. The agent has another question."
    return "Your answer went to the agent." + _send(actor, request, allow=True, answers=answers)


@contextmanager
def _answering(control: Control[Shown], actor: Actor, request: PermissionRequest, digest: str) -> Iterator[Shown]:
    with changing(request.tab.project_id, actor):
        shown = Shown(request_for(request.tab.host.owner, request.pk))
        control.check(actor, shown)
        if digest != shown.request.digest:
            raise Refused("card_changed", "That is not this card's digest, so nothing was sent. Read it again.")
        _audit(actor, shown.request, f"{control.name}_given")
        yield shown


def _send(
    actor: Actor, request: PermissionRequest, *, allow: bool, reason: str = "", answers: Sequence[str] = ()
) -> str:
    """Returns a doubt to add, if there is one."""
    call = lookup_wire.verdict(key=request.key, allow=allow, reason=reason, answers=list(answers))
    heard = look_up(request.tab.host, call)
    close_requests(actor=actor, requests=PermissionRequest.objects.filter(pk=request.pk))
    if not heard["taken"]:
        raise Refused("already_answered", "That was answered or withdrawn first, so your answer was not used.")
    return " Someone is typing in its terminal: if they answered first, theirs counts." * heard.get("contested", False)


def _audit(actor: Actor, request: PermissionRequest, action: str) -> None:
    with changing(request.tab.project_id, actor) as log:
        facts = {"tab": request.tab_id, "tool": shorten(request.tool, 100), "digest": request.digest}
        log.record("permission", request.pk, action, **facts)
