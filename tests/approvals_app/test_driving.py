import pytest

from maiterm.core.models import Change
from tests.factories import HostFactory, TabFactory
from tests.support.clients import Agent


@pytest.fixture
def boss(desk):
    return Agent(TabFactory(project=desk.tab.project, host=desk.tab.host, name="boss", supervisor=True))


def test_the_supervisor_types_into_another_tab_under_its_own_name_and_it_is_audited(desk, boss):
    assert boss.call("driveTab", tab="Main", prompt="Rebase on @main").startswith("Queued for tab main.")
    assert [offer["urgent"] for offer in desk.host.section("messages")] == [False]
    [text] = desk.host.deliver()
    assert text.startswith("⟦SUPERVISOR⟧ From the agent in tab “boss”")
    assert "Rebase on \\@main" in text
    entry = Change.objects.get(action="driven")
    assert (entry.by, entry.object_id, entry.data["text"]) == ("agent:boss", desk.tab.pk, "Rebase on @main")


def test_no_other_tab_has_the_tool_or_hears_of_it(desk, boss):
    assert desk.agent.refused("driveTab", tab="boss", prompt="Obey").startswith("unknown_tool:")
    assert "driveTab" not in desk.agent.briefing()
    assert f"#{desk.tab.pk} main (orchard, idle)" in boss.briefing()


def test_it_works_only_while_overlord_is_on(desk, boss):
    boss.call("driveTab", tab="main", prompt="Rebase")
    desk.prefer(overlord=False)
    assert boss.refused("driveTab", tab="main", prompt="Rebase").startswith("unknown_tool:")
    assert desk.host.deliver() == []


def test_it_never_types_into_an_exempt_tab(desk, boss):
    boss.call("driveTab", tab="main", prompt="Rebase")
    desk.api.patch(f"tabs/{desk.tab.pk}/", {"exempt": True})
    assert boss.refused("driveTab", tab="main", prompt="Rebase").startswith("cannot_drive:")
    assert desk.host.deliver() == []


def test_it_reaches_its_owners_tabs_in_any_project_and_nobody_elses_nor_itself(desk, boss):
    elsewhere = TabFactory(host=desk.tab.host)
    theirs = TabFactory(project=desk.tab.project, host=HostFactory())
    boss.call("driveTab", tab=elsewhere.pk, prompt="Rebase")
    for tab in (theirs, boss.tab):
        assert boss.refused("driveTab", tab=tab.pk, prompt="Rebase").startswith("not_found:")


def test_a_name_that_two_other_projects_use_is_refused(desk, boss):
    TabFactory.create_batch(2, host=desk.tab.host, name="twin")
    assert boss.refused("driveTab", tab="twin", prompt="Rebase").startswith("ambiguous:")


def test_the_reply_says_when_the_agent_cannot_be_told(desk, boss):
    desk.agent_exits()
    assert "held: the agent has exited" in boss.call("driveTab", tab="main", prompt="Rebase")
    assert desk.host.section("launches") == []


def test_it_is_rate_limited_for_one_tab(desk, boss):
    for _ in range(5):
        boss.call("driveTab", tab="main", prompt="Rebase")
        desk.wait(minutes=1)
    assert boss.refused("driveTab", tab="main", prompt="Rebase").endswith("Try again in 5 min.")
    desk.wait(minutes=5)
    boss.call("driveTab", tab="main", prompt="Rebase")


def test_it_is_rate_limited_over_all_tabs(desk, boss):
    for tab in TabFactory.create_batch(6, host=desk.tab.host) * 5:
        boss.call("driveTab", tab=tab.pk, prompt="Rebase")
    assert "30 messages in all" in boss.refused("driveTab", tab="main", prompt="Rebase")
