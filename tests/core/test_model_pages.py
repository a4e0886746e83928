"""The admin's ordinary pages, for every app's rows."""

import json
import re
from html import unescape

import pytest
from django.contrib import admin
from django.urls import reverse

from maiterm.core.admin.base import ScopedAdmin
from maiterm.core.models import Change, Tab
from maiterm.core.queries.tokens import operator_token
from tasks_app.actions.crossing import values_of
from tasks_app.models import Task
from tests.factories import UserFactory, operator_of

MARKUP = "<img src=x onerror=hush>"
PAGES = [model._meta for model, page in admin.site._registry.items() if isinstance(page, ScopedAdmin)]


@pytest.fixture
def task(agent, api):
    agent.call("createTasks", tasks=[{"title": MARKUP, "detail": MARKUP}], workstream=MARKUP)
    task = Task.objects.get()
    agent.call("updateTasks", updates=[{"id": task.pk, "note": MARKUP}])
    agent.call("createFollowUp", prompt=MARKUP, script=f"echo '{MARKUP}'")
    api.post(f"tasks/{task.pk}/start/")
    return Task.objects.get()


@pytest.fixture
def browser(client, operator):
    client.force_login(operator)
    return client


def url(meta, view, *args):
    return reverse(f"admin:{meta.app_label}_{meta.model_name}_{view}", args=args)


def form_of(task, **changes):
    shown = {"heading": task.title, "description": task.detail, "job": task.workstream.name, "shown_lane": task.lane}
    return {**shown, "assignee": task.tab_id, "seen": json.dumps(values_of(task) | {"question": None}), **changes}


@pytest.mark.parametrize("meta", PAGES, ids=str)
def test_each_page_lists_searches_and_shows_its_rows_as_text(browser, task, meta):
    rows = [url(meta, "change", pk) for pk in meta.model.objects.values_list("pk", flat=True)[:3]]
    for page in (url(meta, "changelist"), url(meta, "changelist") + "?q=img", *rows):
        response = browser.get(page)
        assert response.status_code == 200
        assert MARKUP not in response.text


def test_an_outsider_sees_no_row_of_the_project(client, task):
    client.force_login(operator_of())
    for meta in PAGES:
        response = client.get(url(meta, "changelist"))
        assert response.context["cl"].result_count == 0, meta
        assert "orchard" not in response.text, meta


def test_view_only_staff_can_look_and_change_nothing(client, task):
    viewer = UserFactory()
    viewer.projects.add(task.project)
    client.force_login(viewer)
    before = Change.objects.count()
    assert client.get(url(Task._meta, "change", task.pk)).status_code == 200
    assert client.post(url(Task._meta, "change", task.pk), form_of(task, heading="Mine")).status_code == 403
    client.post(url(Task._meta, "changelist"), {"action": "drop", "_selected_action": task.pk})
    assert Change.objects.count() == before


def test_a_task_is_added_and_edited_through_the_actions(browser, task):
    browser.post(url(Task._meta, "add"), {"project": task.project_id, "heading": "Prune", "shown_lane": "backlog"})
    assert Task.objects.get(title="Prune").lane == "backlog"
    browser.post(url(Task._meta, "change", task.pk), form_of(task, shown_lane="review", note="Looks right"))
    task.refresh_from_db()
    assert (task.lane, task.notes.latest("pk").by, task.notes.latest("pk").author) == ("review", "human", "operator")


def save(browser, task, form):
    """The page that came back, and the form as a second Save would send it."""
    page = browser.post(url(Task._meta, "change", task.pk), form).text
    seen = re.search(r'name="seen" value="([^"]*)"', page)
    return page, form | {"seen": seen and unescape(seen[1])}


def test_a_stale_form_saves_what_was_edited_and_keeps_the_rest(browser, task, agent):
    form = form_of(task, heading="My title")
    agent.call("updateTasks", updates=[{"id": task.pk, "detail": "Newer", "status": "review", "note": "Done"}])
    save(browser, task, form)
    assert list(Task.objects.values_list("title", "detail", "lane")) == [("My title", "Newer", "review")]


def test_an_overtaken_field_is_shown_both_ways_and_a_second_save_replaces_it(browser, task, agent):
    form = form_of(task, description="My words")
    agent.call("updateTasks", updates=[{"id": task.pk, "detail": "Newer", "title": "Theirs"}])
    page, form = save(browser, task, form)
    assert ("is now “Newer”" in page, "My words" in page, Task.objects.get().detail) == (True, True, "Newer")
    save(browser, task, form)
    assert list(Task.objects.values_list("title", "detail")) == [("Theirs", "My words")]


def test_the_form_clears_a_question_only_once_it_has_shown_it(browser, task, agent):
    agent.call("updateTasks", updates=[{"id": task.pk, "ask": {"text": "Which one?"}}])
    page, form = save(browser, task, form_of(Task.objects.get(), shown_lane="review"))
    assert ("asks: “Which one?”" in page, Task.objects.get().asking) == (True, True)
    save(browser, task, form)
    assert Task.objects.get().lane == "review"


def test_a_stale_form_of_any_other_row_undoes_nothing_and_its_history_has_both_values(browser, tab, api):
    page = url(Tab._meta, "change", tab.pk)
    shown = dict(re.findall(r'name="((?:initial-)?name|initial-\w+)" value="(\w+)"', browser.get(page).text))
    api.patch(f"tabs/{tab.pk}/", {"name": "cellar"})
    browser.post(page, shown | {"exempt": "on"})
    assert list(Tab.objects.values_list("name", "exempt")) == [("cellar", True)]
    assert "'name': ['main', 'cellar']" in unescape(browser.get(url(Tab._meta, "history", tab.pk), follow=True).text)


def test_a_destructive_verb_asks_first_and_says_what_is_lost(browser, tab):
    chosen = {"action": "close", "_selected_action": tab.pk}
    assert "follow-ups are cancelled" in browser.post(url(Tab._meta, "changelist"), chosen).text
    assert Tab.objects.get().state == "open"
    browser.post(url(Tab._meta, "changelist"), chosen | {"confirmed": "yes"})
    assert Tab.objects.get().state == "closed"


def test_a_new_token_is_shown_once(browser):
    page = browser.post(reverse("admin:core_token_add"), {"name": "ci"}).text
    token = operator_token(re.search(r"maiterm_operator_[\w-]+", page)[0])
    assert "maiterm_operator_" not in browser.get(reverse("admin:core_token_change", args=[token.pk])).text


def test_only_a_superuser_chooses_a_projects_members(client, browser, project):
    member, stranger = operator_of(), UserFactory()
    page = reverse("admin:core_project_change", args=[project.pk])
    browser.post(page, {"name": project.name, "members": [member.pk]})
    client.force_login(member)
    client.post(page, {"name": "Renamed", "members": [member.pk, stranger.pk]})
    project.refresh_from_db()
    assert (project.name, list(project.members.all())) == ("Renamed", [member])
