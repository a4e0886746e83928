"""Making tabs, editing them, and recording what their host reports."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.utils import timezone

from maiterm.common.errors import Forbidden, Refused
from maiterm.common.protocol import AgentState
from maiterm.common.text import match_key
from maiterm.core import access, signals, wakeups
from maiterm.core.actions.launches import cancel_launch
from maiterm.core.actors import Actor
from maiterm.core.bulk import store_fields
from maiterm.core.changes import changing
from maiterm.core.models import Host, Launch, Project, Tab
from maiterm.core.names import clean_name, free_name
from maiterm.core.queries.tabs import KEEP_OPEN, current, unclosed_tabs


@contextmanager
def locked(tab: Tab, actor: Actor) -> Iterator[Tab]:
    """Lock the tab's project, and give the tab as it is under that lock."""
    with changing(tab.project_id, actor):
        yield current(tab)


def save_tab(tab: Tab, actor: Actor, action: str, **values: Any) -> None:
    """Store and announce whichever of `values` differ."""
    changed = {name: value for name, value in values.items() if getattr(tab, name) != value}
    if not changed:
        return
    if "agent" in changed:
        changed["agent_since"] = timezone.now()
    with changing(tab.project_id, actor, savepoint=False) as log:
        edits = {
            name: [getattr(tab, name), changed[name]] for name in ("name", "exempt", "supervisor") if name in changed
        }
        store_fields(tab, changed)
        log.record(
            "tab", tab.pk, action, tab=tab.pk, state=tab.state, agent=tab.agent, **{"changed": edits} if edits else {}
        )
        signals.tab_changed.send(Tab, tab=tab, actor=actor)
        if changed.keys() & {"state", "name", "session_id", "exempt"}:
            wakeups.wake_host(tab.host_id)


def create_tab(
    *, actor: Actor, project: Project, host: Host, name: str, runtime: str, folder: str, **values: Any
) -> Tab:
    with changing(project.pk, actor) as log:
        name = free_name(clean_name(name or runtime or "client"), unclosed_tabs().filter(project=project))
        tab = Tab.objects.create(
            project=project,
            host=host,
            name=name,
            name_key=match_key(name),
            runtime=runtime,
            folder=folder,
            agent=AgentState.STARTING if runtime else "",
            **values,
        )
        log.record("tab", tab.pk, "opened", tab=tab.pk, name=name)
        wakeups.wake_host(host.pk)
    return tab


def edit_tab(
    *, actor: Actor, tab: Tab, name: str | None = None, exempt: bool | None = None, supervisor: bool | None = None
) -> Tab:
    access.check_may_act_on(actor, tab.host)
    with changing(None, actor):  # the one supervisor is chosen across projects
        if supervisor:
            if current(tab).state == Tab.State.CLOSED:
                raise Refused("tab_closed", f"Tab {tab.name} is closed, so it cannot supervise. Choose an open one.")
            for other in unclosed_tabs().filter(host__owner=tab.host.owner, supervisor=True).exclude(pk=tab.pk):
                save_tab(other, actor, "edited", supervisor=False)
        with locked(tab, actor) as tab:
            flags = {"exempt": exempt, "supervisor": supervisor}
            values: dict[str, Any] = {flag: value for flag, value in flags.items() if value is not None}
            save_tab(tab, actor, "edited", **values, **({} if name is None else _new_name(tab, name)))
    return tab


def tab_with_session(*, host: Host, runtime: str, session_id: str) -> Tab | None:
    return unclosed_tabs().filter(host=host, runtime=runtime, session_id=session_id).first() if session_id else None


def take_over(*, tab: Tab, folder: str) -> Tab:
    """The human resumed this tab's session by hand, so that agent is now this tab's."""
    actor = Actor.host(tab.host)
    with locked(tab, actor) as tab:
        if tab.state == Tab.State.OPEN and tab.agent != AgentState.EXITED:
            raise Refused("session_live", f"That session is running in tab {tab.name}. Use: maiterm attach {tab.pk}")
        was_archived = tab.state == Tab.State.ARCHIVED
        if access.owner_left(tab):
            raise Forbidden("not_a_member", f"That session is of a project that you have left. Close tab {tab.pk}.")
        for launch in tab.launches.filter(state=Launch.State.PENDING):
            cancel_launch(actor=actor, launch=launch)
        save_tab(tab, actor, "resumed", state=Tab.State.OPEN, agent=AgentState.STARTING, agent_detail="", folder=folder)
        if was_archived:
            signals.tab_restored.send(Tab, tab=tab, actor=actor)
    return tab


def is_waited_on(tab: Tab) -> bool:
    return any(provider(tab) for provider in KEEP_OPEN)


def _new_name(tab: Tab, name: str) -> dict[str, str]:
    name = clean_name(name)
    if unclosed_tabs().filter(project_id=tab.project_id, name_key=match_key(name)).exclude(pk=tab.pk).exists():
        raise Refused("name_taken", f"This project already has a tab named “{name}”. Choose another name.")
    return {"name": name, "name_key": match_key(name)}
