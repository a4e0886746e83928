import re

import pytest
from django.test import Client


@pytest.fixture
def visit(operator):
    """A page's HTML, as the operator or another user gets it."""

    def get(path, user=operator, status=200, **query):
        client = Client()
        client.force_login(user)
        response = client.get(path, query)
        assert response.status_code == status
        return response.content.decode()

    return get


@pytest.fixture
def create(agent):
    """Has the agent file tasks, each a title or a whole row, and gives their ids."""

    def create(*tasks, by=agent, **arguments):
        rows = [{"title": task} if isinstance(task, str) else task for task in tasks]
        return [int(found) for found in re.findall(r"^#(\d+)", by.call("createTasks", tasks=rows, **arguments), re.M)]

    return create
