import json

import pytest
from django.contrib import admin
from django.urls import reverse

MANY_WORDS = " ".join(f"w{number}" for number in range(1500))


def nested(depth):
    return "[" * depth + "]" * depth


def nested_value(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


@pytest.mark.parametrize("depth", [40, 900, 980, 5000])
def test_a_tool_refuses_a_nested_argument(agent, depth):
    for value in (nested_value(depth), nested(depth), [{"title": nested_value(depth)}]):
        assert agent.refused("createTasks", tasks=value).startswith("invalid:")


@pytest.mark.parametrize("depth", [40, 900, 980, 100_000])
def test_rest_refuses_a_nested_field(api, project, depth):
    body = f'{{"title": {nested(depth)}}}'
    response = api.post(f"projects/{project.pk}/tasks/", body, content_type="application/json")
    assert (response.status_code, "nested too deeply" in response.json()["message"]) == (400, True)


def test_every_admin_search_is_bounded(client, operator):
    client.force_login(operator)
    for model, model_admin in admin.site._registry.items():
        if model_admin.search_fields:
            page = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
            assert client.get(page, {"q": "a " * 150}).status_code == 200, page
            refused = client.get(page, {"q": MANY_WORDS})
            assert (refused.status_code, b"300 characters" in refused.content) == (413, True), page


def test_other_searches_and_long_lists_are_refused_or_answered(agent, api, project):
    assert agent.refused("listTasks", search=MANY_WORDS).startswith("too_large:")
    assert api.get(f"projects/{project.pk}/tasks/", {"search": MANY_WORDS}).status_code == 413
    ids = list(range(1, 40_000))
    for tool, arguments in [
        ("listTasks", {"ids": json.dumps(ids)}),
        ("deleteTasks", {"ids": ids}),
        ("createTasks", {"tasks": [{"title": "Prune", "block_on": ids}]}),
    ]:
        assert agent.refused(tool, **arguments).startswith(("too_large:", "invalid:"))
