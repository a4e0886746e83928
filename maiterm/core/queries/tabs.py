from collections.abc import Callable
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from maiterm.common.errors import NotFound
from maiterm.common.protocol import AGENT_WORDS, AgentState
from maiterm.common.text import shorten
from maiterm.core.access import visible_projects
from maiterm.core.actors import Actor
from maiterm.core.controls import allowed
from maiterm.core.models import Host, Launch, Tab
from maiterm.core.names import by_name_or_id
from maiterm.core.prepared import prepared
from maiterm.core.tab_controls import LIFECYCLE, fitting_verbs

# Each says whether something still waits on a tab, which then stays when the human quits its agent.
KEEP_OPEN: list[Callable[[Tab], bool]] = []

# More fields for tabs as clients see them, by name. Each maps a page of tabs to a value for each id.
# With the name of one of a tab's own fields, it overrules that for the ids that it gives.
TAB_FIELDS: dict[str, Callable[[list[Tab]], dict[int, Any]]] = {}

# What to say before a verb that cannot be undone.
LOSSES = {verb: str(LIFECYCLE[verb].confirm) for verb in ("close", "delete")}


def all_tabs() -> QuerySet[Tab]:
    return Tab.objects.select_related("project", "host__owner__preferences")


def unclosed_tabs() -> QuerySet[Tab]:
    return all_tabs().exclude(state=Tab.State.CLOSED)


def stranded(tabs: QuerySet[Tab]) -> QuerySet[Tab]:
    """Those whose agent has exited, and is not being started again."""
    return tabs.filter(state=Tab.State.OPEN, agent=AgentState.EXITED).exclude(launches__state__in=Launch.UNFINISHED)


def tabs_for(user: User) -> QuerySet[Tab]:
    return all_tabs().filter(project__in=visible_projects(user))


def tab_for(user: User, tab_id: int) -> Tab:
    return _one(list(tabs_for(user).filter(pk=tab_id)), tab_id)


def tabs_in_reach(user: User) -> QuerySet[Tab]:
    """Also those on their own machines in projects that they have left, which they must be able to close."""
    return all_tabs().filter(Q(project__in=visible_projects(user)) | Q(host__owner=user))


def tab_in_reach(user: User, tab_id: int) -> Tab:
    return _one(list(tabs_in_reach(user).filter(pk=tab_id)), tab_id)


def tab_on(host: Host, tab_id: int) -> Tab:
    return _one([tab for tab in _with_id(tab_id) if tab.host_id == host.pk], tab_id)


def current(tab: Tab) -> Tab:
    """The tab as it is now. Call this after taking the project's lock."""
    return _one(_with_id(tab.pk), tab.pk)


def tab_named(project_id: int, reference: str | int) -> Tab:
    """An open or suspended tab of this project, by name or id."""
    present = all_tabs().filter(project_id=project_id, state__in=Tab.PRESENT)
    if tab := by_name_or_id(reference, present):
        return tab
    names = ", ".join(shorten(tab.name, 40) for tab in present.order_by("pk")[:20]) or "none"
    raise NotFound(f"This project has no tab “{shorten(str(reference), 60)}”. Its tabs: {names}.")


def project_ids_with_tabs(**conditions: object) -> list[int]:
    """In the order in which to lock them."""
    return sorted(set(unclosed_tabs().filter(**conditions).values_list("project_id", flat=True)))


def status_words(tab: Tab) -> str:
    if tab.state != Tab.State.OPEN:
        return tab.state
    if not tab.has_terminal:
        return "no terminal"
    if not tab.host.online:
        return "host away"
    # A host finds no agent in a tab that it has yet to start, such as a new fork. A launch with a detail is held.
    if tab.agent == AgentState.EXITED and tab.launches.filter(state__in=Launch.UNFINISHED, detail="").exists():
        return AGENT_WORDS[AgentState.STARTING]
    return AGENT_WORDS.get(tab.agent, "starting")


def status_since(tab: Tab) -> datetime | None:
    if tab.state != Tab.State.OPEN or not tab.has_terminal:
        return None
    return tab.agent_since if tab.host.online else tab.host.seen_at


def possible_verbs(tab: Tab) -> list[str]:
    """The lifecycle verbs that this tab's state allows."""
    return fitting_verbs(tab)


def tab_controls(user: User, tab: Tab) -> list[str]:
    return allowed(list(LIFECYCLE.values()), Actor.human(user), tab)


@prepared
def _with_id(tab_id: int) -> QuerySet[Tab]:
    return all_tabs().filter(pk=tab_id)


def _one(found: list[Tab], tab_id: int) -> Tab:
    if found:
        return found[0]
    raise NotFound(f"There is no tab {tab_id}.")
