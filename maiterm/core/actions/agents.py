"""Recording what a host reports about the agent in a tab."""

from typing import Any

from maiterm.common.protocol import AgentState
from maiterm.core import access, signals
from maiterm.core.actions.lifecycle import close_tab, destroy
from maiterm.core.actions.tabs import is_waited_on, locked, save_tab, tab_with_session, take_over
from maiterm.core.actors import Actor
from maiterm.core.changes import changing
from maiterm.core.models import Change, Tab


def report_agent(*, tab: Tab, **values: Any) -> None:
    actor = Actor.host(tab.host)
    with locked(tab, actor) as tab:
        if tab.state != Tab.State.CLOSED:
            before = tab.agent
            if AgentState.BUSY in (change := (before, values.get("agent", before))):
                values["unread"] = change == (AgentState.BUSY, AgentState.IDLE)
            save_tab(tab, actor, "reported", **values)
            _tell_of_exit(tab, before, human_quit=False)


def mark_read(*, actor: Actor, tab: Tab) -> None:
    if tab.unread:
        with locked(tab, actor) as tab:
            save_tab(tab, actor, "read", unread=False)


def report_session(*, tab: Tab, session_id: str) -> Tab:
    """The tab that the agent belongs to from now on: this one, or the one whose session the human resumed in it."""
    actor = Actor.host(tab.host)
    with changing(None, actor), locked(tab, actor) as tab:  # the other tab may be in another project
        other = tab_with_session(host=tab.host, runtime=tab.runtime, session_id=session_id)
        if other and other != tab:
            if other.agent == AgentState.EXITED and _is_unused(tab) and not access.owner_left(other):
                return _hand_over(tab, to=other)
            if other.agent != AgentState.EXITED:
                return tab  # the session stays the other tab's, so this one is never restarted on it
            with locked(other, actor) as other:
                save_tab(other, actor, "reported", session_id="", agent_detail=f"Its session moved to tab {tab.name}.")
        if tab.state != Tab.State.CLOSED:
            save_tab(tab, actor, "reported", session_id=session_id)
    return tab


def report_exit(*, tab: Tab, human_quit: bool, detail: str, stopped: bool = False) -> tuple[bool, str]:
    """Whether the tab is now closed, and a sentence for the human that says what became of it."""
    actor = Actor.host(tab.host)
    with locked(tab, actor) as tab:
        if tab.state == Tab.State.CLOSED:
            return True, tab.agent_detail
        closing = human_quit and tab.state == Tab.State.OPEN and not is_waited_on(tab)
        before = tab.agent
        save_tab(tab, actor, "exited", agent=AgentState.EXITED, agent_detail=detail)
        _tell_of_exit(tab, before, human_quit=human_quit or stopped)
        if closing:
            return True, close_tab(actor=actor, tab=tab).agent_detail
    if tab.state != Tab.State.OPEN:
        return False, f"Tab {tab.name} is {tab.state}."
    why = "a follow-up or a question still waits on it" if human_quit else "its agent did not quit by your hand"
    return False, f"Tab {tab.name} stays open: {why}. To go back to it: maiterm attach {tab.pk}"


def report_todos(*, tab: Tab, session_id: str, items: list[dict[str, Any]], whole: bool) -> None:
    with locked(tab, Actor.host(tab.host)) as tab:
        if tab.state != Tab.State.CLOSED and not access.owner_left(tab):
            signals.todos_reported.send(Tab, tab=tab, session_id=session_id, items=items, whole=whole)


def _tell_of_exit(tab: Tab, before: str, *, human_quit: bool) -> None:
    if tab.agent == AgentState.EXITED != before:
        in_turn = before in (AgentState.BUSY, AgentState.DIALOG)
        signals.agent_exited.send(Tab, tab=tab, human_quit=human_quit, in_turn=in_turn)


def _is_unused(tab: Tab) -> bool:
    """Nothing but its host's reports has touched it, so nothing is lost with it."""
    about_it = Change.objects.filter(counter_id=tab.project_id, at__gte=tab.created_at, data__tab=tab.pk)
    return not is_waited_on(tab) and not about_it.exclude(kind="tab").exists()


def _hand_over(tab: Tab, *, to: Tab) -> Tab:
    to = take_over(tab=to, folder=tab.folder)
    tab.tokens.update(tab=to, name=to.name)
    save_tab(to, Actor.host(tab.host), "reported", agent=tab.agent, branch=tab.branch)
    destroy(actor=Actor.host(tab.host), tab=tab)
    return to
