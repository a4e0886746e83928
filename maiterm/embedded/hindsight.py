"""What happened between a backup and its restore, and keeping it from happening twice.

Agents, hosts and open pages remember that stretch of time, though the restored data does not.
"""

from dataclasses import dataclass, field
from typing import Any

from django.db import DatabaseError
from django.db.backends.base.base import BaseDatabaseWrapper as Database
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import QuerySet

from approvals_app.models import ScriptApproval
from approvals_app.signals import approval_changed
from followups_app.actions.firing import come_due
from followups_app.queries.follow_ups import waiting
from maiterm.core.actions.launches import cancel_launch
from maiterm.core.actions.tokens import revoke_token
from maiterm.core.actors import SYSTEM
from maiterm.core.changes import changing
from maiterm.core.models import Counter, Host, Launch, OneTimeCode, Token
from maiterm.delivery.actions.outbox import locked, raise_alert, save_message
from maiterm.delivery.models import Message
from maiterm.embedded import tables
from maiterm.shifts.actions.steering import stop_all

# How far ids and cursors skip when the data that would tell how far they got is lost.
LEAP = 1_000_000
_MAY_HAVE_ARRIVED = "A backup was restored. This may have been typed, or cancelled, since that backup was taken."


@dataclass(frozen=True)
class Hindsight:
    """What the database that is being replaced can tell. `origin` is empty if it can tell nothing."""

    origin: str = ""
    last_ids: dict[str, int] = field(default_factory=dict)
    cursors: dict[int, int] = field(default_factory=dict)
    attempts: dict[int, int] = field(default_factory=dict)
    still_due: set[int] = field(default_factory=set)
    still_waiting: set[int] = field(default_factory=set)
    still_allowed: set[int] = field(default_factory=set)
    live_tokens: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, database: Database) -> "Hindsight":
        """It names only the columns that it needs, since the database may be of an older or a newer version."""
        try:
            return cls(
                origin=origin_of(database),
                last_ids=tables.last_ids(database),
                cursors=dict(Counter.objects.values_list("pk", "cursor")),
                attempts=dict(Message.objects.filter(attempt__gt=1).values_list("pk", "attempt")),
                still_due=_ids(Message.objects.filter(state=Message.State.DUE)),
                still_waiting=_ids(waiting()),
                still_allowed=_ids(_allowed_scripts()),
                live_tokens=set(Token.objects.filter(revoked_at=None).values_list("digest", flat=True)),
            )
        except DatabaseError:
            return cls()


@dataclass(frozen=True)
class Outcome:
    leapt: bool
    unconfirmed: int


def origin_of(database: Database) -> str:
    """The instant of an installation's first migration, which every copy of it shares and no other has."""
    first = MigrationRecorder(database).migration_qs.order_by("applied").values_list("applied", flat=True).first()
    return first.isoformat() if first else ""


def reconcile(replaced: Hindsight) -> Outcome:
    """Bring the default database, a copy of a backup, into line with what the world has seen since."""
    database = tables.live()
    related = replaced.origin == origin_of(database)
    leap = 0 if related else LEAP
    tables.raise_last_ids(database, {table: last + leap for table, last in tables.last_ids(database).items()})
    tables.raise_last_ids(database, replaced.last_ids)
    _reset_subscribers(replaced.cursors, leap)
    Host.objects.update(connection="")
    OneTimeCode.objects.all().delete()
    for launch in Launch.objects.filter(state__in=Launch.UNFINISHED):
        cancel_launch(actor=SYSTEM, launch=launch, among=Launch.UNFINISHED)
    stop_all("A backup was restored, and the branch may hold more than this report knows of.")
    if related:
        _revoke_again(replaced)
    since = replaced if related else Hindsight()
    # In the outbox, a follow-up that may have fired is doubted like any other message.
    for follow_up in waiting():
        if follow_up.pk not in since.still_waiting:
            come_due(follow_up, outcome="The data was restored from a backup, so you may have had this before.")
    return Outcome(leapt=not related, unconfirmed=_doubt_messages(since))


def _reset_subscribers(cursors: dict[int, int], leap: int) -> None:
    """Put a `reset` past every cursor that anybody holds. The entries before it stay, as the audit trail."""
    for counter in Counter.objects.all():
        counter.cursor = counter.pruned_to = max(counter.cursor + leap, cursors.get(counter.pk, 0))
        counter.save()
        with changing(counter.pk, SYSTEM) as log:
            log.record("reset", None, "restored")


def _revoke_again(since: Hindsight) -> None:
    for token in Token.objects.filter(revoked_at=None):
        if token.digest not in since.live_tokens:
            revoke_token(actor=SYSTEM, token=token)
    for approval in _allowed_scripts():
        if approval.pk not in since.still_allowed:
            # Not through `revoke_script`: that takes the owner, whom the backup may not allow to act.
            approval.state = ScriptApproval.State.REVOKED
            approval.save(update_fields=["state"])
            approval_changed.send(ScriptApproval, approval=approval, actor=SYSTEM)


def _allowed_scripts() -> QuerySet[ScriptApproval]:
    return ScriptApproval.objects.filter(state=ScriptApproval.State.ALLOWED)


def _doubt_messages(since: Hindsight) -> int:
    # A host types no attempt twice, so a message that is sent again needs a number that it has not seen.
    for message_id, attempt in since.attempts.items():
        Message.objects.filter(pk=message_id, attempt__lt=attempt).update(attempt=attempt)
    pending = Message.objects.filter(state__in=(Message.State.DUE, Message.State.SENDING))
    doubtful = [
        message for message in pending if message.state != Message.State.DUE or message.pk not in since.still_due
    ]
    for message in doubtful:
        with locked(message, SYSTEM) as message:
            save_message(
                message, SYSTEM, "unconfirmed", state=Message.State.UNCONFIRMED, outcome=_MAY_HAVE_ARRIVED, alert=""
            )
            raise_alert(message=message, alert=Message.Alert.UNCONFIRMED, detail=_MAY_HAVE_ARRIVED)
    return len(doubtful)


def _ids(rows: QuerySet[Any]) -> set[int]:
    return set(rows.values_list("pk", flat=True))
