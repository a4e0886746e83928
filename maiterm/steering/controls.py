"""What the owner of a tab can do to its agent without its terminal."""

from maiterm.common.errors import Refused
from maiterm.common.protocol import AgentState
from maiterm.core.actors import Actor
from maiterm.core.controls import Action, Already, Control, Moot
from maiterm.core.models import Tab
from maiterm.core.tab_controls import owns_tab

_KEY_LABELS = {"Up": "↑", "Down": "↓", "Left": "←", "Right": "→", "Tab": "Tab", "Space": "Space"}
_KEY_LABELS |= {"Escape": "Esc", "Enter": "Enter"}


def _open(actor: Actor, tab: Tab) -> None:
    if tab.state != Tab.State.OPEN:
        raise Moot("not_open", f"Tab {tab.name} is {tab.state}, so no agent runs in it.")


def _has_terminal(actor: Actor, tab: Tab) -> None:
    if not tab.has_terminal:
        raise Moot("no_terminal", f"Tab {tab.name} has no terminal.")


def _working(actor: Actor, tab: Tab) -> None:
    if tab.agent != AgentState.BUSY:
        instead = " It is at a dialog: answer that." * (tab.agent == AgentState.DIALOG)
        raise Moot("no_turn", f"The agent of {tab.name} is not in a turn, so no key was pressed.{instead}")


def _exited(actor: Actor, tab: Tab) -> None:
    if tab.agent != AgentState.EXITED:
        raise Already


def _in_reach(actor: Actor, tab: Tab) -> None:
    if not tab.host.online:
        raise Refused("host_away", f"Its host, {tab.host.name}, is away.")


SAY = Control[Tab](
    "say", "Say", "POST tabs/{id}/say/", [owns_tab, _open], asks="text", hint="Write to the agent", style="primary"
)
INTERRUPT = Control[Tab](
    "interrupt",
    "Interrupt",
    "POST tabs/{id}/interrupt/",
    [owns_tab, _open, _has_terminal, _working, _in_reach],
    hint="Stops the turn, as Esc does in its terminal.",
)
RESTART = Control[Tab](
    "restart",
    "Restart",
    "POST tabs/{id}/restart/",
    [owns_tab, _open, _has_terminal, _exited],
    done="Its host was asked to restart it.",
    hint="The agent is started again on its session, and gets what waits for it.",
)
READ = Control[Tab]("read", "Read", "GET tabs/{id}/conversation/", [owns_tab, _has_terminal, _in_reach])
PRESS = Control[Tab]("press", "Press", "POST tabs/{id}/keys/", [owns_tab, _open, _has_terminal, _in_reach])


def key_actions(actor: Actor, tab: Tab, digest: str) -> list[Action]:
    """A button for each key that moves about a dialog, and for no other screen than the one with this digest."""
    if not digest or PRESS.why_not(actor, tab):
        return []
    return [_key(tab, digest, key, label) for key, label in _KEY_LABELS.items()]


def clear_actions(actor: Actor, tab: Tab, digest: str) -> list[Action]:
    """An early interrupt can put the prompt back in the box, where it holds every message."""
    if PRESS.why_not(actor, tab):
        return []
    action = _key(tab, digest, "C-c", "Clear the box")
    action["confirm"] = "What is written in the agent's input box is erased."
    return [action]


def _key(tab: Tab, digest: str, key: str, label: str) -> Action:
    action = PRESS.action(tab, tab.pk)
    action["name"], action["label"], action["hint"] = f"key_{key.lower().replace('-', '_')}", label, f"Press {key}"
    action["body"] = {"key": key, "digest": digest}
    return action
