import pytest

from maiterm.host.services.log import LogWriter
from tests.factories import TabFactory
from tests.support.clients import Agent


def test_only_a_project_with_services_hears_of_them(agent, web, host):
    assert "listStack" in agent.tool_names()
    assert "Services: web (stopped)." in agent.briefing()
    elsewhere = Agent(TabFactory(host=host))
    assert elsewhere.refused("listStack").startswith("unknown_tool")
    assert "listStack" not in elsewhere.briefing()


def test_list_stack_gives_each_services_state(clock, agent, api, web, report):
    api.post(f"services/{web.pk}/start/")
    report("ended", crashed=True, exit_code=3, detail="exited with code 3")
    assert agent.call("listStack") == "web: crashed: it exited with code 3 (0s); port 8000; runs `make serve`"


@pytest.mark.usefixtures("answering_host")
def test_an_agent_reads_a_log_quoted_and_only_from_its_owners_hosts(agent, web, project, tmp_path):
    (tmp_path / str(web.pk)).mkdir()
    LogWriter(tmp_path / str(web.pk)).write(b"Traceback\nKeyError\n")
    assert agent.call("listStack", log="WEB").endswith("\n| Traceback\n| KeyError")
    assert "Its services: web." in agent.refused("listStack", log="db")
    assert Agent(TabFactory(project=project)).refused("listStack", log="web").startswith("not_your_host")
