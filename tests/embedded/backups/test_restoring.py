import pytest
from django.db.migrations.recorder import MigrationRecorder

from approvals_app.actions.scripts import revoke_script
from approvals_app.models import ScriptApproval
from followups_app.actions.firing import come_due
from followups_app.actions.scheduling import schedule
from followups_app.models import FollowUp
from maiterm.common.errors import Refused
from maiterm.core.actions.tokens import issue_operator_token, revoke_token
from maiterm.core.actors import SYSTEM, Actor
from maiterm.core.models import Counter, Launch, Project, Tab
from maiterm.core.queries.changes import changes_since
from maiterm.delivery.actions import attempts
from maiterm.delivery.actions.outbox import resend_message
from maiterm.delivery.models import Message
from maiterm.embedded import backups, schema, tables
from maiterm.embedded.hindsight import LEAP
from maiterm.embedded.restoring import restore
from maiterm.embedded.versions import Schema
from tests.factories import ProjectFactory


def back_up():
    return backups.back_up(backups.new_path("test"))


def names():
    return set(Project.objects.values_list("name", flat=True))


def deliver(message):
    message.refresh_from_db()
    attempts.claim(actor=SYSTEM, message=message, attempt=message.attempt)
    attempts.received(actor=SYSTEM, tab=message.tab, references=[message.reference])


def lose(home, leaving=None):
    tables.live().close()
    home.database.unlink()
    if leaving:
        home.database.write_bytes(leaving)


def test_a_restore_brings_the_data_back_and_can_be_undone(home):
    ProjectFactory(name="before")
    backup = back_up()
    untouched = backup.read_bytes()
    ProjectFactory(name="after")
    kept = restore(backup).kept
    assert names() == {"before"}
    assert backup.read_bytes() == untouched
    restore(kept)
    assert names() == {"before", "after"}


def test_no_id_is_given_out_twice(home):
    backup = back_up()
    ProjectFactory()
    deleted = ProjectFactory()
    highest = deleted.pk
    deleted.delete()
    restore(backup)
    assert ProjectFactory().pk == highest + 1


def test_a_subscriber_gets_a_reset_wherever_its_cursor_is(tab, queue):
    queue("before")
    backup = back_up()
    for text in ("after", "later"):
        queue(text)
    seen = Counter.objects.get(pk=tab.project_id).cursor
    restore(backup)
    for _ in range(5):  # enough for the new log to overtake the old
        queue("since the restore")
    for cursor in range(seen + 1):
        assert "reset" in [event["kind"] for event in changes_since(tab.project_id, cursor)]


def test_what_was_typed_since_the_backup_waits_for_a_human_and_the_rest_is_still_due(queue):
    typed, untouched = queue("typed"), queue("untouched")
    backup = back_up()
    attempts.claim(actor=SYSTEM, message=typed, attempt=1)
    attempts.release(actor=SYSTEM, message=typed, attempt=1)
    deliver(typed)
    assert restore(backup).outcome.unconfirmed == 1
    assert dict(Message.objects.values_list("pk", "state")) == {typed.pk: "unconfirmed", untouched.pk: "due"}
    assert Message.objects.get(alert_at__isnull=False) == typed
    assert resend_message(actor=SYSTEM, message=typed).attempt == 3


def test_a_follow_up_that_fired_since_the_backup_neither_fires_nor_restarts_its_agent_again(tab):
    fired, untouched = (schedule(tab=tab, prompt=prompt, in_minutes=5) for prompt in ("fired", "untouched"))
    Tab.objects.update(agent="exited")
    backup = back_up()
    deliver(come_due(fired))
    restore(backup)
    assert {each.pk: each.state for each in FollowUp.objects.all()} == {
        fired.pk: "unconfirmed",
        untouched.pk: "waiting",
    }
    assert not Launch.objects.filter(state__in=Launch.UNFINISHED).exists()


def test_a_revoked_script_stays_revoked(tab):
    revoked, kept = (ScriptApproval.objects.create(host=tab.host, fingerprint=name, state="allowed") for name in "ab")
    backup = back_up()
    revoke_script(actor=Actor.human(tab.host.owner), approval=revoked)
    restore(backup)
    assert list(ScriptApproval.objects.filter(state="allowed")) == [kept]


def test_a_revoked_token_stays_revoked(tab):
    leaked, kept = (issue_operator_token(actor=SYSTEM, user=tab.host.owner, name=name)[0] for name in "ab")
    backup = back_up()
    revoke_token(actor=SYSTEM, token=leaked)
    restore(backup)
    assert list(tab.host.owner.tokens.filter(revoked_at=None)) == [kept]


@pytest.mark.parametrize("fate", ["missing", "damaged", "started afresh"])
def test_with_the_data_lost_a_restore_assumes_the_worst(home, tab, queue, fate):
    message, follow_up = queue("due"), schedule(tab=tab, prompt="waiting", in_minutes=5)
    backup = back_up()
    lose(home, leaving=b"rubbish" * 1000 if fate == "damaged" else None)
    if fate == "started afresh":
        schema.bring_up_to_date()
    restored = restore(backup)
    assert Message.objects.get(pk=message.pk).state == "unconfirmed"
    assert FollowUp.objects.get(pk=follow_up.pk).state == "unconfirmed"
    assert ProjectFactory().pk > LEAP
    assert changes_since(tab.project_id, 50)[0]["kind"] == "reset"
    if fate == "damaged":
        assert restored.kept.read_bytes() == b"rubbish" * 1000


def test_an_older_backup_is_migrated_and_may_replace_newer_data(home):
    ProjectFactory(name="old")
    Schema(tables.live()).executor.migrate([("sessions", None)])
    backup = back_up()
    MigrationRecorder(tables.live()).record_applied("core", "0099_future")
    restore(backup)
    assert not schema.current_schema().is_behind
    assert names() == {"old"}


def test_a_file_that_is_no_usable_backup_changes_nothing(home, tmp_path):
    ProjectFactory(name="mine")
    newer, whole = back_up(), back_up().read_bytes()
    with tables.as_default(newer) as database:
        MigrationRecorder(database).record_applied("core", "0099_future")
    for name, content in {"cut": whole[: len(whole) // 2], "export": b'{"tasks": []}' * 20, "empty": b""}.items():
        (tmp_path / name).write_bytes(content)
    before = home.database.read_bytes()
    for file, message in {
        newer: "newer maiterm",
        tmp_path / "cut": "cut is damaged",
        tmp_path / "export": "maiterm import",
        tmp_path / "empty": "not a maiterm backup",
        tmp_path / "absent": "absent: No such file",
    }.items():
        with pytest.raises(Refused, match=message):
            restore(file)
    assert home.database.read_bytes() == before
