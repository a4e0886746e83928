import re

import pytest

from approvals_app.push import jobs
from tests.support.push_service import PushService


@pytest.fixture
def service():
    with PushService() as running:
        yield running


@pytest.fixture
def subscribed(api, service):
    response = api.put("push/subscription/", service.subscription())
    assert response.status_code == 200, response.data
    return response.data


@pytest.fixture
def sweep(django_capture_on_commit_callbacks):
    """A test's transaction never commits, so the job that a write asks for is lost, as with a lost broker."""

    def run():
        with django_capture_on_commit_callbacks(execute=True):
            jobs.sweep_dispatches()

    return run


@pytest.fixture
def ask(agent, api):
    """Has the agent ask a question, and returns its id."""

    def run(text="Which database?", title="Choose a store"):
        task = re.search(r"#(\d+)", agent.call("createTasks", tasks=[{"title": title}]))[1]
        agent.call("updateTasks", updates=[{"id": task, "ask": {"kind": "decision", "text": text}}])
        return api.get(f"tasks/{task}/").data["question"]["id"]

    return run
