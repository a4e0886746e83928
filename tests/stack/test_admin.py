import pytest

from maiterm.host.services.log import LogWriter
from maiterm.stack.models import Service
from tests.factories import operator_of

LIST = "/admin/stack/service/"


@pytest.fixture
def browser(client, operator):
    client.force_login(operator)
    return client


def test_the_form_adds_and_edits_by_the_same_rules(browser, project, host):
    form = {"project": project.pk, "host": host.pk, "name": "web", "command": "make <serve>", "folder": "/srv"}
    refused = browser.post(f"{LIST}add/", form | {"port": 80, "pattern": "up"}).text
    assert "Give one readiness check" in refused
    assert "make &lt;serve&gt;" in refused
    assert "make &lt;serve&gt;" in browser.post(f"{LIST}add/", form, follow=True).text
    browser.post(f"{LIST}{Service.objects.get().pk}/change/", form | {"port": 80})
    assert Service.objects.get().port == 80


def test_list_actions_start_and_remove_after_asking(browser, web, events):
    chosen = {"_selected_action": [web.pk]}
    assert "starting, waiting for port 8000" in browser.post(LIST, chosen | {"action": "start"}, follow=True).text
    again = browser.post(LIST, chosen | {"action": "start"}, follow=True).text
    assert ("It is already running" in again, "Starting 1" in again) == (True, False)
    assert "its log is deleted" in browser.post(LIST, chosen | {"action": "remove"}).text
    assert events == []
    browser.post(LIST, chosen | {"action": "remove", "confirmed": "yes"})
    assert events == ["web removed"]


@pytest.mark.usefixtures("answering_host")
def test_the_log_page_shows_output_as_text_to_the_hosts_owner(browser, web, project, tmp_path):
    (tmp_path / str(web.pk)).mkdir()
    LogWriter(tmp_path / str(web.pk)).write(b"<script>")
    assert "<pre>&lt;script&gt;</pre>" in browser.get(f"{LIST}{web.pk}/log/").text
    browser.force_login(operator_of(project))
    assert "who owns laptop" in browser.get(f"{LIST}{web.pk}/log/").text
    browser.force_login(operator_of())
    assert browser.get(f"{LIST}{web.pk}/log/").status_code == 404


@pytest.mark.usefixtures("answering_host")
def test_the_import_page_shows_each_command_that_it_took(browser, project, host, tmp_path):
    form = {"project": project.pk, "host": host.pk, "path": str(tmp_path)}
    assert "There is no file" in browser.post(f"{LIST}import/", form).text
    (tmp_path / "Procfile").write_text("web: make serve")
    assert "Added web: make serve" in browser.post(f"{LIST}import/", form, follow=True).text
