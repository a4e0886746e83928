import pytest

from maiterm.common.protocol import CHANGES_PATH, CLOSE_UNAUTHORIZED
from maiterm.core import wakeups
from maiterm.core.actions.projects import create_project
from maiterm.core.actions.tokens import issue_host_token, issue_tab_token, revoke_token
from maiterm.core.actors import SYSTEM
from maiterm.core.changes import changing
from maiterm.core.database import in_thread
from maiterm.core.queries.changes import PAGE
from tests.factories import ProjectFactory, operator_of
from tests.support.clients import Api
from tests.support.sockets import PATIENCE, admits, opened

pytestmark = pytest.mark.django_db(transaction=True)


def record(project, *ids):
    with changing(project.pk, SYSTEM) as log:
        for number in ids:
            log.record("thing", number, "made")


async def test_a_subscriber_catches_up_from_its_cursor_and_then_follows(api, project):
    await in_thread(record, project, *range(1, PAGE + 3))
    async with opened(f"{CHANGES_PATH}?project={project.pk}&since=1", token=api.secret) as socket:
        assert [(await socket.receive_json_from(PATIENCE))["id"] for _ in range(PAGE + 1)] == list(range(2, PAGE + 3))
        await in_thread(record, project, 7)
        event = await socket.receive_json_from(PATIENCE)
    assert (event["cursor"], event["kind"], event["id"]) == (PAGE + 3, "thing", 7)


async def test_a_lost_hint_costs_only_time(api, project, monkeypatch):
    monkeypatch.setattr(wakeups, "TIMER_SECONDS", 0.05)
    monkeypatch.setattr(wakeups, "wake", lambda topic: None)
    async with opened(f"{CHANGES_PATH}?project={project.pk}", token=api.secret) as socket:
        for number in (1, 2):
            await in_thread(record, project, number)
            assert (await socket.receive_json_from(PATIENCE))["id"] == number


async def test_the_stream_of_all_projects_holds_only_the_users_own(project):
    theirs = await in_thread(ProjectFactory)
    member = await in_thread(lambda: Api(operator_of(project)))
    assert not await admits(f"{CHANGES_PATH}?project={theirs.pk}", token=member.secret)
    async with opened(CHANGES_PATH, token=member.secret) as socket:
        await in_thread(record, theirs, 1)
        await in_thread(record, project, 2)
        assert (await socket.receive_json_from(PATIENCE))["id"] == 2


async def test_a_new_project_joins_the_stream_of_all_projects(api, operator):
    async with opened(CHANGES_PATH, token=api.secret) as socket:
        project = await in_thread(create_project, user=operator, name="new")
        events = [await socket.receive_json_from(PATIENCE) for _ in range(2)]
        assert {event["kind"] for event in events} == {"project", "reset"}
        await in_thread(record, project, 5)
        assert (await socket.receive_json_from(PATIENCE))["project"] == project.pk


async def test_revoking_a_token_closes_its_socket(api, project):
    async with opened(f"{CHANGES_PATH}?project={project.pk}", subprotocols=["maiterm", api.secret]) as socket:
        await in_thread(revoke_token, actor=SYSTEM, token=api.token)
        assert (await socket.receive_output(PATIENCE))["code"] == CLOSE_UNAUTHORIZED


async def test_only_an_operator_is_admitted(api, tab, client, operator, settings):
    await in_thread(client.force_login, operator)
    cookie = f"{settings.SESSION_COOKIE_NAME}={client.cookies[settings.SESSION_COOKIE_NAME].value}"
    assert await admits(CHANGES_PATH, cookie=cookie, origin="http://localhost:8737")
    assert not await admits(CHANGES_PATH, cookie=cookie, origin="http://localhost:3000")
    assert not await admits(CHANGES_PATH)
    assert not await admits(f"{CHANGES_PATH}?token={api.secret}")
    assert not await admits(CHANGES_PATH, token=await in_thread(issue_tab_token, tab=tab))
    assert not await admits(CHANGES_PATH, token=await in_thread(issue_host_token, actor=SYSTEM, host=tab.host))
