"""Each is in the audit log before the host hears of it: a key cannot be taken back."""

from django.utils import timezone

from maiterm.common import limits, lookup_wire
from maiterm.common.declarations import LookupCall
from maiterm.common.errors import Invalid
from maiterm.common.protocol import AgentState
from maiterm.core.actions.lifecycle import reload_tab
from maiterm.core.actions.tabs import locked
from maiterm.core.actors import Actor
from maiterm.core.changes import changing
from maiterm.core.models import Tab
from maiterm.core.queries import tokens
from maiterm.delivery.actions.outbox import queue_message
from maiterm.delivery.kinds import Kind
from maiterm.delivery.models import Message
from maiterm.stack.actions.lookups import look_up, send_unawaited
from maiterm.steering import controls

SAID = Kind("say", "FROM THE USER", urgent=True, insists=True)

_PRESS_SECONDS = 20  # the host may first have to finish typing a message
_NAMED_KEYS = ("Enter", "Escape", "Tab", "BTab", "Space", "BSpace", "Up", "Down", "Left", "Right", "C-c")


def say(*, actor: Actor, tab: Tab, text: str) -> Message:
    """An agent that has exited is restarted for it."""
    limits.PROMPT.check("text", text, required=True)
    with locked(tab, actor) as tab:
        controls.SAY.check(actor, tab)
        if tab.has_terminal:
            restart(actor=actor, tab=tab)
        return queue_message(actor=actor, tab=tab, kind=SAID, text=text, by_human=True)


def restart(*, actor: Actor, tab: Tab) -> Tab:
    """Unlike a reload it leaves a running agent alone, so a stale button cuts no turn short."""
    with locked(tab, actor) as tab:
        controls.RESTART.check(actor, tab)
        return reload_tab(actor=actor, tab=tab) if tab.agent == AgentState.EXITED else tab


def interrupt(*, actor: Actor, tab: Tab, click: str = "") -> str:
    """Waits for the host, so never call it in a transaction. Returns what came of it.

    A retry has the same `click`, so that it does not stop the next turn as well.
    """
    with locked(tab, actor) as tab:
        controls.INTERRUPT.check(actor, tab)
        call = _interruption(actor, tab, click)
    if look_up(tab.host, call, seconds=_PRESS_SECONDS)["stopped"]:
        return "The turn has stopped."
    return "The key was pressed, but the turn has not stopped yet."


def interrupt_soon(*, actor: Actor, tab: Tab) -> bool:
    """Commits with the caller's transaction, and waits for nothing. False if there is no turn within reach."""
    with locked(tab, actor) as tab:
        if controls.INTERRUPT.why_not(actor, tab):
            return False
        send_unawaited(tab.host, _interruption(actor, tab))
    return True


def _interruption(actor: Actor, tab: Tab, click: str = "") -> LookupCall[lookup_wire.Interruption]:
    _audit(actor, tab, "interrupt_asked")
    return lookup_wire.interrupt(tab=tab.pk, at=timezone.now().timestamp(), click=click and tokens.digest(click))


def press_key(*, actor: Actor, tab: Tab, key: str, digest: str) -> lookup_wire.ScreenText:
    """The screen as the key has left it."""
    if key not in _NAMED_KEYS and not (len(key) == 1 and "!" <= key <= "~"):
        raise Invalid("invalid", f"key must be one ASCII character, or one of: {', '.join(_NAMED_KEYS)}.")
    with locked(tab, actor) as tab:
        controls.PRESS.check(actor, tab)
        # Characters may add up to a code that a sign-in dialog asks for, and every member can read the log.
        _audit(actor, tab, "key_asked", key=key if key in _NAMED_KEYS else "a character", digest=digest)
    call = lookup_wire.key(tab=tab.pk, key=key, digest=digest, at=timezone.now().timestamp())
    return look_up(tab.host, call, seconds=_PRESS_SECONDS)


def _audit(actor: Actor, tab: Tab, action: str, **facts: str) -> None:
    with changing(tab.project_id, actor) as log:
        log.record("tab", tab.pk, action, tab=tab.pk, **facts)
