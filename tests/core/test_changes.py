from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

import pytest
from django.db import connection
from django.db.transaction import TransactionManagementError
from django.utils import timezone

from maiterm.common.errors import Forbidden, NotFound, Refused
from maiterm.core.actions.housekeeping import CHANGES_KEPT_FOR, prune
from maiterm.core.actors import SYSTEM, Actor
from maiterm.core.changes import changing
from maiterm.core.queries.changes import changes_since
from tests.factories import UserFactory, operator_of


def record(project, *ids):
    with changing(project.pk, SYSTEM) as log:
        for number in ids:
            log.record("thing", number, "made")


def seen(project, since=0):
    return [(event["cursor"], event["id"] or event["kind"]) for event in changes_since(project.pk, since)]


def test_a_refused_inner_action_logs_nothing_and_spares_the_outer_one(project):
    with changing(project.pk, SYSTEM) as outer:
        record(project, 1)
        with suppress(Refused), changing(project.pk, SYSTEM) as inner:
            inner.record("thing", 2, "made")
            raise Refused("no", "No.")
        outer.record("thing", 3, "made")
    assert seen(project) == [(1, 1), (2, 3)]


@pytest.mark.django_db(transaction=True)
def test_concurrent_writers_take_cursors_with_no_gap_and_no_repeat(project):
    def write(writer):
        for number in range(10):
            record(project, writer * 10 + number + 1)
        connection.close()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(8)))
    cursors, ids = zip(*seen(project), strict=True)
    assert list(cursors) == sorted(ids) == list(range(1, 81))


def test_a_cursor_older_than_what_is_kept_gets_a_reset(clock, project):
    record(project, 1, 2)
    clock.shift(CHANGES_KEPT_FOR + timedelta(seconds=1))
    record(project, 3)
    prune(now=timezone.now())
    assert seen(project, since=1) == [(3, "reset")]
    assert seen(project, since=2) == [(3, 3)]
    assert seen(project, since=3) == []


def test_a_cursor_from_the_future_gets_a_reset(project):
    record(project, 1)
    assert seen(project, since=9) == [(1, "reset")]


def test_only_a_member_who_may_operate_can_change_a_project(project):
    viewer = UserFactory()
    viewer.projects.add(project)
    with pytest.raises(Forbidden), changing(project.pk, Actor.human(viewer)):
        pass
    with pytest.raises(NotFound), changing(project.pk, Actor.human(operator_of())):
        pass
    with changing(project.pk, Actor.human(operator_of(project))) as log:
        log.record("thing", 1, "made")
    assert seen(project) == [(1, 1)]


@pytest.mark.django_db(transaction=True)
def test_an_inner_failure_with_no_savepoint_stores_nothing_even_if_it_is_caught(project):
    with pytest.raises(TransactionManagementError), changing(project.pk, SYSTEM) as outer:  # noqa: PT012
        outer.record("thing", 1, "made")
        with suppress(Refused), changing(project.pk, SYSTEM, savepoint=False):
            raise Refused("no", "No.")
    assert seen(project) == []
