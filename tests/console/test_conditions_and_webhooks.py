import pytest
from django.test import Client

from followups_app.models import Condition, Webhook

CONDITIONS, WEBHOOKS = "/admin/followups_app/condition/", "/admin/followups_app/webhook/"


@pytest.fixture
def browser(operator):
    client = Client()
    client.force_login(operator)
    return client


def test_a_condition_is_added_and_removed_and_a_refusal_keeps_what_was_typed(browser, visit, tab):
    form = {"project": tab.project_id, "host": tab.host_id, "name": "ci", "script": "true\r\nexit 1"}
    form |= {"pass_env": "A, B", "every_seconds": 60, "timeout_seconds": 60}
    refused = browser.post(f"{CONDITIONS}add/", form | {"pattern": "(a"}).content.decode()
    assert "unclosed group" in refused
    assert 'value="A, B"' in refused
    assert browser.post(f"{CONDITIONS}add/", form).status_code == 302
    condition = Condition.objects.get()
    assert (condition.script, condition.pass_env) == ("true\nexit 1", ["A", "B"])
    assert 'value="A B"' in visit(f"{CONDITIONS}{condition.pk}/change/")
    assert "begins with" in browser.post(f"{CONDITIONS}{condition.pk}/try/", {"value": "-x"}).content.decode()
    browser.post(CONDITIONS, {"action": "remove", "_selected_action": condition.pk, "confirmed": "yes"})
    assert not Condition.objects.exists()


def test_a_webhooks_secret_is_shown_once_and_its_page_lists_deliveries(browser, visit, project, client):
    shown = browser.post(f"{WEBHOOKS}add/", {"project": project.pk, "name": "deploy"}).content.decode()
    webhook = Webhook.objects.get()
    assert webhook.secret in shown
    headers = {"Authorization": f"Bearer {webhook.secret}", "Idempotency-Key": "<b>d1"}
    client.post(f"/webhooks/{webhook.key}", headers=headers)
    page = visit(f"{WEBHOOKS}{webhook.pk}/change/")
    assert all(words in page for words in (webhook.key, "&lt;b&gt;d1", "nothing was waiting"))
    assert webhook.secret not in page + visit(WEBHOOKS)
    rotated = browser.post(WEBHOOKS, {"action": "rotate", "_selected_action": webhook.pk, "confirmed": "yes"})
    assert webhook.secret != Webhook.objects.get().secret
    assert Webhook.objects.get().secret in rotated.content.decode()
