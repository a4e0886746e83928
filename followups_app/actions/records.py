"""What the other actions share: the lock, and storing a change so that every surface hears of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.utils import timezone

from followups_app.frame import FOLLOW_UP
from followups_app.models import FollowUp, ScriptRun
from followups_app.queries.follow_ups import carried_by, current
from maiterm.core import wakeups
from maiterm.core.actors import Actor
from maiterm.core.changes import changing
from maiterm.delivery.models import Message


@contextmanager
def locked(follow_up: FollowUp, actor: Actor) -> Iterator[FollowUp]:
    with changing(follow_up.tab.project_id, actor):
        yield current(follow_up)


def store(follow_up: FollowUp, **values: Any) -> None:
    """With no entry in the log. The caller holds the lock, and has read `follow_up` under it."""
    for name, value in values.items():
        setattr(follow_up, name, value)
    follow_up.save(update_fields=list(values))


def save(follow_up: FollowUp, actor: Actor, action: str, **values: Any) -> None:
    with changing(follow_up.tab.project_id, actor) as log:
        store(follow_up, **values)
        log.record("follow_up", follow_up.pk, action, tab=follow_up.tab_id, state=follow_up.state)


def on_message_changed(*, message: Message, actor: Actor, changed: set[str], **_: Any) -> None:
    """Its message holds a follow-up's state, so those who watch the follow-up must hear of this too."""
    if message.kind == FOLLOW_UP.name and changed & {"state", "hold", "due_at"}:
        for follow_up in carried_by(message.pk):
            follow_up.message = message  # the message gets this copy too, so it must be a whole one
            with changing(message.tab.project_id, actor, savepoint=False) as log:
                log.record("follow_up", follow_up.pk, "updated", tab=message.tab_id, state=follow_up.state)


def end_wait(follow_up: FollowUp, actor: Actor, action: str, **values: Any) -> None:
    if follow_up.trigger in FollowUp.SCRIPT_TRIGGERS:
        stop_script(follow_up, "its follow-up stopped waiting")
    save(follow_up, actor, action, **values)


def stop_script(follow_up: FollowUp, reason: str) -> None:
    """A host stops a run that is no longer listed for it."""
    ended = {"leased_until": None, "finished_at": timezone.now(), "result": ScriptRun.Result.LOST, "detail": reason}
    follow_up.runs.filter(leased_until__isnull=False).update(**ended)
    store(follow_up, next_run_at=None)
    wakeups.wake_host(follow_up.tab.host_id)
