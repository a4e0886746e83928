"""What a human can do to a follow-up. Once it has a message, the outbox's own rules decide."""

from followups_app.models import Condition, FollowUp, Webhook
from followups_app.queries.follow_ups import LAPSED, PENDING, message_of, pending
from maiterm.common.errors import Forbidden, Refused
from maiterm.common.text import shorten
from maiterm.core.actors import Actor
from maiterm.core.controls import Already, Control, Moot, operates, owns_host
from maiterm.core.models import Tab
from maiterm.core.tab_controls import owns_tab, settles
from maiterm.delivery import controls as of_message
from maiterm.delivery.models import Message


def check_room(tab: Tab) -> None:
    if tab.state == Tab.State.CLOSED:
        raise Refused("tab_closed", f"Tab {tab.name} is closed. Use an open one.")
    if pending().filter(tab=tab, recovers="", run_of=None).count() >= FollowUp.MOST_PENDING:
        raise Refused("too_many", f"A tab holds at most {FollowUp.MOST_PENDING} pending follow-ups. Cancel one first.")


def check_room_again(*, message: Message) -> None:
    """A follow-up that is sent again is pending again."""
    if FollowUp.objects.filter(message=message, recovers="", run_of=None).exists():
        check_room(message.tab)


def _owns(actor: Actor, follow_up: FollowUp) -> None:
    owns_tab(actor, follow_up.tab)


def _settles(actor: Actor, follow_up: FollowUp) -> None:
    settles(actor, follow_up.tab)


def _sendable(actor: Actor, follow_up: FollowUp) -> None:
    if (message := message_of(follow_up)) and message.state in LAPSED:
        of_message.RESEND.check(actor, message)
    elif follow_up.state not in PENDING:
        raise Moot("cannot_send", f"That follow-up was already {follow_up.state}. Schedule a new one.")
    elif follow_up.state == Message.State.SENDING:
        raise Already


def _removable(actor: Actor, follow_up: FollowUp) -> None:
    if follow_up.trigger == FollowUp.Trigger.REPEAT and actor.tab:
        raise Forbidden("humans_only", "That is the user's repeat. Ask them to pause or remove it.")
    if follow_up.message:
        of_message.untyped(actor, follow_up.message)
    elif follow_up.stage == FollowUp.Stage.CANCELLED:
        raise Already


def _repeating(actor: Actor, follow_up: FollowUp) -> None:
    if follow_up.trigger != FollowUp.Trigger.REPEAT or follow_up.stage != FollowUp.Stage.WAITING:
        raise Moot("not_a_repeat", "That follow-up does not repeat, so it cannot be paused or resumed.")


def _running(actor: Actor, repeat: FollowUp) -> None:
    if repeat.paused:
        raise Already


def _paused(actor: Actor, repeat: FollowUp) -> None:
    if not repeat.paused:
        raise Already


def _carded(actor: Actor, repeat: FollowUp) -> None:
    if not repeat.gave_up_at:
        raise Already


def _loss(follow_up: FollowUp) -> str:
    when = "no longer" if follow_up.trigger == FollowUp.Trigger.REPEAT else "never"
    return f"The agent will {when} get this prompt: “{shorten(follow_up.prompt, 200)}”"


SEND = Control[FollowUp](
    "send",
    "Send now",
    "POST follow-ups/{id}/send/",
    [_owns, _sendable],
    confirm=lambda follow_up: of_message.risk_of_resending(follow_up.message) if follow_up.message else "",
    hint="It still waits for the turn to end, and restarts an agent that has exited.",
)
REMOVE = Control[FollowUp](
    "remove",
    "Remove",
    "DELETE follow-ups/{id}/",
    [_settles, _removable],
    confirm=_loss,
    done="Removed.",
    style="danger",
)
PAUSE = Control[FollowUp](
    "pause", "Pause", "POST follow-ups/{id}/pause/", [_repeating, _settles, _running], done="Paused."
)
RESUME = Control[FollowUp](
    "resume", "Resume", "POST follow-ups/{id}/resume/", [_repeating, _owns, _paused], done="Resumed.", style="primary"
)
KEEP_PAUSED = Control[FollowUp](
    "dismiss",
    "Keep it paused",
    "POST follow-ups/{id}/dismiss/",
    [_repeating, _settles, _carded],
    done="It stays paused.",
)

FOLLOW_UP_CONTROLS = [SEND, PAUSE, RESUME, REMOVE]
GAVE_UP_CONTROLS = [RESUME, KEEP_PAUSED, REMOVE]


_TOLD = "Each follow-up that waits on it comes due, and says so."

REMOVE_CONDITION = Control[Condition](
    "remove", "Remove", "DELETE conditions/{id}/", [owns_host], confirm=_TOLD, done="Removed.", style="danger"
)
ROTATE_WEBHOOK = Control[Webhook](
    "rotate",
    "Rotate the secret",
    "POST webhooks/{id}/rotate/",
    [operates],
    confirm="The old secret stops working at once. The address stays.",
)
REMOVE_WEBHOOK = Control[Webhook](
    "remove",
    "Remove",
    "DELETE webhooks/{id}/",
    [operates],
    confirm=f"Its address stops working. {_TOLD}",
    done="Removed.",
    style="danger",
)
