"""The supervisor tab typing into another: the one way in which an agent's words reach a peer's terminal."""

from datetime import timedelta

from django.utils import timezone

from approvals_app.queries.driving import supervises, target_named, undrivable
from maiterm.common import limits
from maiterm.common.errors import Forbidden, Refused
from maiterm.common.text import duration, shorten
from maiterm.core.actions.tabs import locked
from maiterm.core.actors import Actor
from maiterm.core.changes import changing
from maiterm.core.models import Tab
from maiterm.core.queries.tabs import current
from maiterm.delivery.actions.outbox import queue_message
from maiterm.delivery.kinds import Kind
from maiterm.delivery.models import Message

DRIVE = Kind("drive", "SUPERVISOR", held=lambda message: undrivable(message.tab))

# Enough to steer a fleet, and too few for a supervisor in a loop to spend a plan.
WINDOW = timedelta(minutes=10)
MOST_TO_ONE_TAB = 5
MOST_IN_ALL = 30


def drive_tab(*, supervisor: Tab, reference: str, prompt: str) -> Message:
    limits.PROMPT.check("prompt", prompt, required=True)
    actor = Actor.agent(supervisor)
    with changing(None, actor):  # the supervisor, Overlord and the rate all span projects
        if not supervises(supervisor := current(supervisor)):
            raise Forbidden("not_supervisor", "This tab is no longer the supervisor. Ask the user.")
        with locked(target_named(supervisor, reference), actor) as tab, changing(tab.project_id, actor) as log:
            if reason := undrivable(tab) or (tab.state != Tab.State.OPEN and f"the tab is {tab.state}"):
                raise Refused("cannot_drive", f"Nothing was sent to {tab.name}: {reason}. Tell the user instead.")
            _check_rate(tab)
            heading = f"From the agent in tab “{supervisor.name}”, which the user made supervisor."
            message = queue_message(actor=actor, tab=tab, kind=DRIVE, text=prompt, by_human=False, heading=heading)
            log.record("tab", tab.pk, "driven", tab=tab.pk, message=message.pk, text=shorten(prompt, 200))
    return message


def _check_rate(tab: Tab) -> None:
    now = timezone.now()
    recent = Message.objects.filter(kind=DRIVE.name, tab__host__owner=tab.host.owner_id, created_at__gt=now - WINDOW)
    for sent, most, whom in ((recent.filter(tab=tab), MOST_TO_ONE_TAB, "to one tab"), (recent, MOST_IN_ALL, "in all")):
        if len(times := sorted(sent.values_list("created_at", flat=True))) >= most:
            wait = duration((times[-most] + WINDOW - now).total_seconds())
            limit = f"{most} messages {whom} in {duration(WINDOW.total_seconds())}"
            raise Refused("rate_limited", f"The limit is {limit}. Try again in {wait}.")
