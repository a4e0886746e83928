"""What a human can do to a tab, and to start one."""

from collections.abc import Callable
from typing import Any

from maiterm.common.errors import Forbidden
from maiterm.core import access
from maiterm.core.actors import Actor
from maiterm.core.controls import Control, Moot, Rule, operates, owns_host
from maiterm.core.models import Recipe, Tab

State = Tab.State

_CUT_SHORT = "A turn that it is in is cut short."


def owns_tab(actor: Actor, tab: Tab) -> None:
    """The rule for all that types into a tab, or starts or stops its agent."""
    owns_host(actor, tab)
    if actor.user and access.owner_left(tab):
        raise Forbidden("not_a_member", "You are no longer a member of this tab's project. You can still close it.")


def settles(actor: Actor, tab: Tab) -> None:
    """The rule for putting away what waits on a tab."""
    operates(actor, tab)
    if access.is_owner(actor, tab.host):
        owns_tab(actor, tab)
    access.check_may_settle(actor, tab)


def _closes(actor: Actor, tab: Tab) -> None:
    if not access.is_owner(actor, tab.host):
        settles(actor, tab)


def _only(*states: str) -> Callable[[Tab], str]:
    return lambda tab: "" if tab.state in states else f"it is {tab.state}"


def _why_no_reload(tab: Tab) -> str:
    return _only(State.OPEN)(tab) or ("" if tab.has_terminal else "it has no terminal")


def _why_no_fork(tab: Tab) -> str:
    if reason := _why_no_reload(tab):
        return reason
    if not tab.can_fork:
        return f"{tab.runtime} cannot fork a session"
    return "" if tab.session_id else "its agent has no session yet"


_AGAINST: dict[str, Callable[[Tab], str]] = {
    "reload": _why_no_reload,
    "fork": _why_no_fork,
    "suspend": _only(State.OPEN),
    "wake": _only(State.SUSPENDED),
    "archive": _only(*Tab.PRESENT),
    "restore": _only(State.ARCHIVED),
    "close": _only(*Tab.PRESENT),
    "delete": _only(State.ARCHIVED),
}


def fitting_verbs(tab: Tab) -> list[str]:
    return [verb for verb, against in _AGAINST.items() if not against(tab)]


def _verb(name: str, done: str, who: Rule[Tab] = owns_tab, request: str = "", **words: Any) -> Control[Tab]:
    def fits(actor: Actor, tab: Tab) -> None:
        if reason := _AGAINST[name](tab):
            instead = f"You can {', '.join(verbs)} it." if (verbs := fitting_verbs(tab)) else "Start a new one."
            raise Moot(f"cannot_{name}", f"Cannot {name} tab {tab.name}: {reason}. {instead}")

    return Control(name, name.capitalize(), request or f"POST tabs/{{id}}/{name}/", [who, fits], done=done, **words)


LIFECYCLE = {
    control.name: control
    for control in (
        _verb(
            "reload",
            "Its host was asked to reload it.",
            confirm=f"The agent is stopped, and started again on the same session. {_CUT_SHORT}",
        ),
        _verb(
            "fork",
            "Its host was asked to start the fork.",
            hint="A new tab continues from a copy of this session. Tasks and follow-ups stay here.",
        ),
        _verb(
            "suspend",
            "Suspended.",
            confirm=f"The agent is stopped, and its messages are held until you wake it. {_CUT_SHORT}",
        ),
        _verb("wake", "It is open again.", hint="The agent is started again on its session."),
        _verb(
            "archive",
            "Archived.",
            confirm="The agent is stopped. Until you restore it, its tasks leave the Board and its follow-ups wait.",
        ),
        _verb("restore", "Restored.", hint="The tab comes back with its tasks and follow-ups."),
        _verb(
            "close",
            "Closed.",
            _closes,
            confirm="The agent is stopped, its follow-ups are cancelled, and its unfinished tasks are released.",
            style="danger",
        ),
        _verb(
            "delete",
            "Deleted.",
            settles,
            "DELETE tabs/{id}/",
            confirm="The tab is destroyed, with every task and follow-up that was archived with it.",
            style="danger",
        ),
    )
}

# Higher layers add theirs in `ready()`.
TAB_CONTROLS: list[Control[Tab]] = list(LIFECYCLE.values())


def may_start_from(actor: Actor, recipe: Recipe) -> None:
    owns_host(actor, recipe)


def in_a_repository(actor: Actor, recipe: Recipe) -> None:
    if not recipe.checkout:
        raise Moot("no_repository", f"{recipe.folder} is in no git repository, so it can have no worktree.")


_ASKED = "Its host was asked to start it."

START_AGENT = Control[Recipe]("start", "Start", "POST recipes/{id}/start/", [may_start_from], done=_ASKED)
START_IN_WORKTREE = Control[Recipe](
    "start_in_worktree",
    "Start in a worktree",
    "POST recipes/{id}/start/",
    [may_start_from, in_a_repository],
    lambda recipe: {"worktree": True},
    done=_ASKED,
)
RECIPE_CONTROLS = [START_AGENT, START_IN_WORKTREE]
