"""Generated requests for every operation. They run in this process, with no host, so nothing they name is reached."""

import pytest
import schemathesis
from django.core import signals
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from drf_spectacular.generators import SchemaGenerator
from hypothesis import given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from maiterm.core.models import Change
from tests.factories import TabFactory

pytestmark = pytest.mark.schema

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
DOCUMENT = SchemaGenerator().get_schema(public=True)
OPERATIONS = [(method.upper(), path) for path, methods in DOCUMENT["paths"].items() for method in methods]


@pytest.fixture(scope="module")
def schema():
    loaded = schemathesis.openapi.from_dict(DOCUMENT)
    loaded.app = get_wsgi_application()
    return loaded


@pytest.fixture(autouse=True)
def _keep_the_connection(ids):
    for signal in (signals.request_started, signals.request_finished):  # it would end the test's transaction
        signal.disconnect(close_old_connections)
    yield
    for signal in (signals.request_started, signals.request_finished):
        signal.connect(close_old_connections)


@pytest.fixture
def ids(agent, api, tab):
    """Rows of every kind, so that requests get past 404."""
    TabFactory(project=tab.project, host=tab.host, name="other")
    agent.call(
        "createTasks", workstream="Job", tasks=[{"title": "A"}, {"title": "B", "block_on": ["A"]}, {"title": "C"}]
    )
    first, _, third = sorted(row["id"] for row in api.get("tasks/").json()["results"])
    ask = {"kind": "decision", "text": "Which?", "options": ["Yes", "No"]}
    agent.call("updateTasks", updates=[{"id": first, "ask": ask, "note": "n"}, {"id": third, "assign_to": "other"}])
    agent.call("createFollowUp", prompt="Look", script="true")
    api.post(
        f"follow-ups/{api.post(f'tabs/{tab.pk}/follow-ups/', {'prompt': 'p', 'in_minutes': 5}).json()['id']}/send/"
    )
    service = {"name": "web", "command": "true", "folder": "/srv", "host": tab.host_id}
    assert api.post(f"projects/{tab.project_id}/services/", service).status_code == 201
    for path, body in {
        f"projects/{tab.project_id}/conditions/": {"name": "ci", "script": "true", "timeout_seconds": 1},
        f"projects/{tab.project_id}/webhooks/": {"name": "deploy"},
        f"tabs/{tab.pk}/follow-ups/": {"prompt": "p", "repeat": "@daily"},
    }.items():
        assert api.post(path, body).status_code == 201
    return sorted({tab.pk, tab.project_id, *Change.objects.values_list("object_id", flat=True)})


@pytest.mark.parametrize(("method", "path"), OPERATIONS)
def test_no_request_gets_a_server_error_or_a_reply_outside_the_schema(schema, api, ids, method, path, monkeypatch):
    monkeypatch.setattr("maiterm.core.periodic.transaction.on_commit", lambda *args, **kwargs: None)  # no job runs
    monkeypatch.setattr("maiterm.stack.actions.lookups.ANSWER_SECONDS", 0)
    monkeypatch.setattr("followups_app.actions.conditions._LOGIN_SECONDS", -1)  # and so no wait for a trial
    operation = schema[path][method]
    cases = st.one_of([operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode])

    @settings(max_examples=30)
    @given(case=cases, known=st.sampled_from([*ids, None]))
    def check(case, known):
        if known and "id" in (case.path_parameters or {}):
            case.path_parameters["id"] = known
        with transaction.atomic():
            case.call_and_validate(headers={"Authorization": f"Bearer {api.secret}"}, checks=CHECKS)
            transaction.set_rollback(True)

    check()
