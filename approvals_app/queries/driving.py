"""Which tab may type into which."""

from django.db.models import QuerySet

from maiterm.common.errors import NotFound, Refused
from maiterm.common.text import match_key, shorten
from maiterm.core.models import Tab
from maiterm.core.names import by_name_or_id
from maiterm.core.queries.tabs import all_tabs, status_words

_TABS_NAMED = 30


def supervises(tab: Tab) -> bool:
    return tab.supervisor and tab.preferences.overlord


def undrivable(tab: Tab) -> str:
    """Why nothing from a supervisor may go to this tab, or ""."""
    if not tab.preferences.overlord:
        return "Overlord is off"
    return "the tab is exempt from Overlord" if tab.exempt else ""


def target_named(supervisor: Tab, reference: str) -> Tab:
    """A name means the tab in the supervisor's own project, if there is one."""
    others = _others(supervisor)
    if near := by_name_or_id(reference, others.filter(project_id=supervisor.project_id)):
        return near
    if others.filter(name_key=match_key(reference)).count() > 1:
        raise Refused("ambiguous", f"Several tabs have that name. Give an id: {roster(supervisor)}.")
    if far := by_name_or_id(reference, others):
        return far
    raise NotFound(f"You supervise no tab “{shorten(reference, 60)}”. Those that you can drive: {roster(supervisor)}.")


def roster(supervisor: Tab) -> str:
    tabs = list(_others(supervisor).filter(exempt=False).order_by("pk")[: _TABS_NAMED + 1])
    names = [
        f"#{tab.pk} {shorten(tab.name, 40)} ({shorten(tab.project.name, 40)}, {status_words(tab)})" for tab in tabs
    ]
    return ", ".join(names[:_TABS_NAMED] + ["and more"] * (len(names) > _TABS_NAMED)) or "none"


def _others(supervisor: Tab) -> QuerySet[Tab]:
    present = all_tabs().filter(state__in=Tab.PRESENT)
    return present.filter(host__owner=supervisor.host.owner_id).exclude(pk=supervisor.pk)
