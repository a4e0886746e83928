"""The verbs that start, stop and put away a tab. The layers above do their part on core's signals."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.utils import timezone

from maiterm.common import limits
from maiterm.core import access, signals, wakeups
from maiterm.core.actions.launches import cancel_launches, request_launch
from maiterm.core.actions.tabs import create_tab, locked, save_tab
from maiterm.core.actors import Actor
from maiterm.core.changes import changing
from maiterm.core.models import Launch, Tab
from maiterm.core.tab_controls import LIFECYCLE


def reload_tab(*, actor: Actor, tab: Tab) -> Tab:
    with _verb("reload", actor, tab) as tab:
        request_launch(actor=actor, tab=tab, reason=Launch.Reason.RELOAD)
    return tab


def fork_tab(*, actor: Actor, tab: Tab) -> Tab:
    """The new tab, which starts with no tasks and no follow-ups."""
    with _verb("fork", actor, tab) as tab:
        fork = create_tab(
            actor=actor,
            project=tab.project,
            host=tab.host,
            name=f"{tab.name[: limits.NAME.size - 5]}-fork",
            runtime=tab.runtime,
            folder=tab.folder,
            branch=tab.branch,
            exempt=tab.exempt,
        )
        request_launch(actor=actor, tab=fork, reason=Launch.Reason.FORK, source=tab)
    return fork


def suspend_tab(*, actor: Actor, tab: Tab) -> Tab:
    with _verb("suspend", actor, tab) as tab:
        _put_away(actor, tab, Tab.State.SUSPENDED)
    return tab


def wake_tab(*, actor: Actor, tab: Tab) -> Tab:
    with _verb("wake", actor, tab) as tab:
        _bring_back(actor, tab, "woken")
    return tab


def archive_tab(*, actor: Actor, tab: Tab) -> Tab:
    with _verb("archive", actor, tab) as tab:
        _put_away(actor, tab, Tab.State.ARCHIVED)
        signals.tab_archived.send(Tab, tab=tab, actor=actor)
    return tab


def restore_tab(*, actor: Actor, tab: Tab) -> Tab:
    with _verb("restore", actor, tab) as tab:
        _bring_back(actor, tab, "restored")
        signals.tab_restored.send(Tab, tab=tab, actor=actor)
    return tab


def close_tab(*, actor: Actor, tab: Tab) -> Tab:
    """Afterwards `agent_detail` says what was released and cancelled."""
    with _verb("close", actor, tab) as tab:
        actor = actor.vouched_for()  # its owner may have left the project
        _put_away(actor, tab, Tab.State.CLOSED)
        tab.tokens.filter(revoked_at=None).update(revoked_at=timezone.now())
        effects = signals.sentences(signals.tab_closed.send(Tab, tab=tab, actor=actor))
        tab.agent_detail, tab.supervisor = " ".join([f"Closed tab {tab.name}.", *effects]), False
        tab.save(update_fields=["agent_detail", "supervisor"])
    return tab


def delete_tab(*, actor: Actor, tab: Tab) -> None:
    """Destroy an archived tab with all that is parked on it."""
    with _verb("delete", actor, tab) as tab:
        destroy(actor=actor, tab=tab)


def destroy(*, actor: Actor, tab: Tab) -> None:
    with changing(tab.project_id, actor) as log:
        signals.tab_deleting.send(Tab, tab=tab, actor=actor)
        log.record("tab", tab.pk, "deleted", tab=tab.pk, name=tab.name)
        wakeups.wake_host(tab.host_id)
        Tab.objects.filter(pk=tab.pk).delete()


VERBS: dict[str, Callable[..., Tab]] = {
    "reload": reload_tab,
    "fork": fork_tab,
    "suspend": suspend_tab,
    "wake": wake_tab,
    "archive": archive_tab,
    "restore": restore_tab,
    "close": close_tab,
}


@contextmanager
def _verb(verb: str, actor: Actor, tab: Tab) -> Iterator[Tab]:
    with locked(tab, actor.vouched_for() if access.is_owner(actor, tab.host) else actor) as tab:
        LIFECYCLE[verb].check(actor, tab)
        yield tab


def _put_away(actor: Actor, tab: Tab, state: Tab.State) -> None:
    cancel_launches(actor=actor, tab=tab)
    save_tab(tab, actor, state.value, state=state)


def _bring_back(actor: Actor, tab: Tab, action: str) -> None:
    if tab.has_terminal:  # first, so that a due follow-up finds this launch and asks for no restart of its own
        request_launch(actor=actor, tab=tab, reason=Launch.Reason.WAKE)
    save_tab(tab, actor, action, state=Tab.State.OPEN)
