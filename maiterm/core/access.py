"""Who may see and change what. The admin, REST and the stream all ask here."""

from django.contrib.auth.models import Permission, User
from django.db.models import Q, QuerySet

from maiterm.common.errors import Forbidden, NotFound
from maiterm.core.actors import Actor
from maiterm.core.models import Host, Project, Tab
from maiterm.core.prepared import prepared

OPERATE = "core.operate"


def visible_projects(user: User) -> QuerySet[Project]:
    if user.is_superuser:
        return Project.objects.all()
    return Project.objects.filter(pk__in=_joined_by(user.pk).values("pk"))


def is_member(user: User, project_id: int) -> bool:
    return user.is_superuser or bool(_membership(user.pk, project_id))


def can_operate(user: User) -> bool:
    """False for view-only staff."""
    known = vars(user)  # kept as `has_perm` keeps it, whose two queries cost more than the rest of a tool call
    if "can_operate" not in known and user.is_active and not user.is_superuser:
        known["can_operate"] = bool(_right_to_operate(user.pk))
    return user.is_active and (user.is_superuser or bool(known["can_operate"]))


def can_change(user: User, project_id: int) -> bool:
    return user.is_active and can_operate(user) and is_member(user, project_id)


def owns(user: User, host: Host) -> bool:
    return host.owner_id == user.pk and can_operate(user)


def owner_left(tab: Tab) -> bool:
    """Whether its host's owner may no longer change its project. Nothing then passes between the two."""
    known = vars(tab)  # each of a row's controls asks, and a tab is loaded anew for every action
    if "owner_left" not in known:
        known["owner_left"] = not can_change(tab.host.owner, tab.project_id)
    return bool(known["owner_left"])


def why_cut_off(tab: Tab) -> str:
    """As a clause, or ""."""
    return f"{tab.host.owner}, who owns its host, may no longer change this project" if owner_left(tab) else ""


def check_can_change(user: User, project_id: int | None) -> None:
    if not can_operate(user):
        raise Forbidden("view_only", "Your account can look but not change. Ask to be added to the Operators group.")
    if project_id is not None and not is_member(user, project_id):
        raise NotFound(f"There is no project {project_id}.")


def may_act_on(actor: Actor, host: Host) -> bool:
    """Whether `actor` may have text typed, or a program run, on `host`. Being a superuser does not help."""
    if actor.user is not None:
        return owns(actor.user, host)
    return actor.tab is None or actor.tab.host.owner_id == host.owner_id


def check_may_act_on(actor: Actor, host: Host) -> None:
    if not may_act_on(actor, host):
        raise Forbidden("not_your_host", f"Only {host.owner}, who owns {host.name}, can do this there. Ask them.")


def check_may_settle(actor: Actor, tab: Tab) -> None:
    """To put away what is on a tab is for its owner; once they have left the project, for any member."""
    if not owner_left(tab):
        check_may_act_on(actor, tab.host)


def is_owner(actor: Actor, host: Host) -> bool:
    """Whatever else they may do. People can always stop what runs on their own machine."""
    return actor.user is not None and actor.user.pk == host.owner_id


def _joined_by(user_id: int) -> QuerySet[Project]:
    return Project.objects.filter(Q(members__pk=user_id) | Q(groups__user__pk=user_id))


@prepared
def _membership(user_id: int, project_id: int) -> QuerySet[Project, int]:
    return _joined_by(user_id).filter(pk=project_id).values_list("pk", flat=True)[:1]


@prepared
def _right_to_operate(user_id: int) -> QuerySet[Permission, int]:
    app, codename = OPERATE.split(".")
    right = Permission.objects.filter(content_type__app_label=app, codename=codename).order_by()
    return right.filter(Q(user__pk=user_id) | Q(group__user__pk=user_id)).values_list("pk", flat=True)[:1]
