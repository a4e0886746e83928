from django.contrib.auth.models import User
from django.db.models import QuerySet

from approvals_app.kinds import Kind
from approvals_app.permissions.api.serializers import PermissionSerializer
from approvals_app.permissions.controls import controls_of
from approvals_app.permissions.models import PermissionRequest
from approvals_app.permissions.showing import Shown
from approvals_app.queries.decisions import Decision, on_tab, open_ids, origin
from maiterm.common.errors import Refused
from maiterm.core.access import visible_projects
from maiterm.core.actors import Actor
from maiterm.core.controls import offer
from maiterm.core.models import Tab


def requests_for(user: User) -> QuerySet[PermissionRequest]:
    """A command may hold a secret, so other members do not see it."""
    mine = PermissionRequest.objects.filter(tab__host__owner=user, tab__project__in=visible_projects(user))
    return mine.filter(tab__state=Tab.State.OPEN).select_related("tab__project", "tab__host__owner")


def request_for(user: User, request_id: int) -> PermissionRequest:
    if request := requests_for(user).filter(pk=request_id).first():
        return request
    raise Refused("already_answered", "That no longer waits for you: it was answered or withdrawn. Nothing was sent.")


def _cards(user: User, tab_id: int | None) -> list[Decision]:
    waiting = requests_for(user).filter(**on_tab(tab_id))
    return [_card(user, Shown(request)) for request in waiting if request.tab.host.online]


def _card(user: User, shown: Shown) -> Decision:
    request = shown.request
    return Decision(
        kind=PERMISSION.name,
        id=request.pk,
        at=request.asked_at,
        title=shown.title,
        text=shown.text,
        icon="question" if shown.questions else "script",
        parts=shown.parts,
        digest=request.digest,
        body={"tool": request.tool, "input": None if shown.why_not_truthful else shown.input, "digest": request.digest},
        **origin(request.tab),
        **offer(controls_of(shown), Actor.human(user), shown, request.pk, letter="p"),
    )


PERMISSION = Kind(
    "permission", _cards, lambda ids: open_ids(PermissionRequest.objects.all(), ids), body=PermissionSerializer
)
