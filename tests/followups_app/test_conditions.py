import json

import pytest

from maiterm.core.queries.tabs import current
from maiterm.mcp import tools
from tests.factories import HostFactory, TabFactory, operator_of
from tests.support.clients import Agent, Api

SCRIPT = 'gh run view "$MAITERM_VALUE"'


def add(desk, name="ci", script=SCRIPT, **more):
    return desk.post(f"projects/{desk.tab.project_id}/conditions/", name=name, script=script, **more)["id"]


def listed_tools(tab):
    return [
        {"name": tool.name, "description": tool.description, "inputSchema": tool.schema}
        for tool in tools.tools_for(current(tab))
    ]


def test_a_wait_needs_no_card_runs_where_its_tab_is_and_delivers_the_output(desk):
    condition = add(desk, pass_env=["GH_TOKEN"])
    desk.schedule("Merge it", condition="CI", value=4711)
    assert desk.decisions() == []
    [run] = desk.host.section("runs")
    assert (run["script"], run["folder"]) == (SCRIPT, "/srv/orchard")
    assert run["given"] == {"condition": condition, "value": "4711", "names": ["GH_TOKEN"]}
    desk.run("not_yet")
    desk.host.request("tab.report", tab=desk.tab.pk, folder="/srv/elsewhere")
    desk.wait(seconds=60)
    assert desk.host.section("runs")[0]["folder"] == "/srv/elsewhere"
    assert len(desk.host.section("watches")) == 1
    desk.run("passed", output="success")
    [text] = desk.host.deliver()
    assert "waiting for condition ci with “4711”.\nThe condition was met.\nMerge it" in text
    assert "| success" in text


def test_an_agents_own_script_still_needs_a_card_even_with_a_conditions_text(desk):
    add(desk)
    desk.schedule(script=SCRIPT)
    assert len(desk.cards()) == 1
    assert desk.host.section("runs") == []


def test_the_default_pattern_takes_ids_branches_and_paths_and_no_more(desk):
    add(desk)
    for value in ("4711", "feature/fix-login_2", "dist/app-1.2.0+b7.tar.gz", "/tmp/café.csv", "./out", "pkg@1.0"):
        desk.agent.call("cancelFollowUp", id=desk.schedule(condition="ci", value=value))
    for value in ("", "-rf", "a b", "$(id)", "a;b", "../up", "@file", "https://example.com", "1\n", "a*"):
        assert desk.refusal(condition="ci", value=value).startswith("bad_value: "), value


def test_a_pattern_must_match_whole_and_lets_no_option_or_line_break_through(desk):
    add(desk, pattern="[0-9]+|latest", about="a run id")
    add(desk, "anything", pattern="(?s).*")
    add(desk, "nested", pattern=r"(\w+/?)+")
    assert "takes a run id, matching [0-9]+|latest" in desk.refusal(condition="ci", value="12x")
    assert "begins with “-”" in desk.refusal(condition="anything", value="--help")
    assert "line break" in desk.refusal(condition="anything", value="a\nb")
    assert "does not match" in desk.refusal(condition="nested", value="a" * 200 + "!")
    desk.schedule(condition="anything")


def test_a_bad_definition_is_refused_by_its_cause(desk):
    add(desk)
    for fault, cause in [
        ({"name": "two words"}, "cannot name a condition"),
        ({"name": "CI"}, "already has a condition"),
        ({"script": " "}, "script is empty"),
        ({"pattern": "(a"}, "unclosed group"),
        ({"pattern": "a)|(b"}, "unopened group"),
        ({"pattern": "(?!a)b"}, "look-around"),
        ({"pass_env": ["GH_TOKEN=hunter2"]}, "“GH_TOKEN=…” is not the name"),
        ({"pass_env": ["MAITERM_TAB_TOKEN"]}, "cannot be passed"),
        ({"every_seconds": 1}, "every_seconds is 1"),
    ]:
        response = desk.api.post(f"projects/{desk.tab.project_id}/conditions/", {"name": "x", "script": "true"} | fault)
        assert cause in response.json()["message"]
    assert len(desk.get(f"projects/{desk.tab.project_id}/conditions/")["results"]) == 1


def test_an_edit_reaches_waits_in_progress_and_tells_one_that_no_longer_fits(desk):
    condition = add(desk)
    desk.schedule("By number", condition="ci", value="1")
    desk.schedule("By branch", condition="ci", value="main")
    before = desk.host.section("runs")
    assert desk.api.patch(f"conditions/{condition}/", {"script": "true", "pattern": "[0-9]+"}).status_code == 200
    [run] = desk.host.section("runs")
    assert (run["script"], run["given"]["value"]) == ("true", "1")
    assert run["id"] not in [each["id"] for each in before]
    [text] = desk.host.deliver()
    assert "The value “main” does not match the pattern.\nBy branch" in text


def test_a_removal_tells_those_who_wait_and_stops_their_runs(desk):
    condition = add(desk)
    follow_up = desk.schedule(condition="ci", value="1")
    assert desk.api.delete(f"conditions/{condition}/").status_code == 204
    assert desk.host.section("runs") == desk.host.section("watches") == []
    assert "The user removed the condition" in desk.host.deliver()[0]
    assert desk.row(follow_up)["state"] == "delivered"


def test_a_condition_is_its_hosts_owners_alone(desk):
    condition, member = add(desk), operator_of(desk.tab.project)
    theirs = Api(member)
    new = {"name": "mine", "script": "true", "host": desk.tab.host_id}
    for response in (
        theirs.post(f"projects/{desk.tab.project_id}/conditions/", new),
        theirs.patch(f"conditions/{condition}/", {"script": "true"}),
        theirs.post(f"conditions/{condition}/try/", {"value": "1"}),
        theirs.delete(f"conditions/{condition}/"),
    ):
        assert response.json()["code"] == "not_your_host"
    assert Api(operator_of()).get(f"conditions/{condition}/").status_code == 404
    elsewhere = Agent(TabFactory(project=desk.tab.project, host=HostFactory(owner=member)))
    assert "condition is unknown" in elsewhere.refused("createFollowUp", prompt="Go", condition="ci", value="1")


def test_agents_read_of_conditions_and_webhooks_only_once_there_are_some(desk):
    def said():
        return json.dumps(listed_tools(desk.tab)) + desk.agent.briefing() + desk.refusal()

    assert not any(word in said() for word in ('"condition"', "Conditions", "ebhook", '"value"', "repeat,"))
    add(desk, about="a run id")
    add(desk, "green", script="true")
    assert "- ci: a run id\n- green: no value" in desk.agent.briefing()
    assert '"condition"' in said()
    assert "ebhook" not in said()
    desk.post(f"projects/{desk.tab.project_id}/webhooks/", name="deploy")
    assert "Webhooks for createFollowUp: deploy." in desk.agent.briefing()
    assert '"webhook"' in said()


@pytest.mark.parametrize("tracking", [True, False])
def test_the_tools_fit_their_budget_with_every_trigger(desk, tracking):
    desk.prefer(task_tracking=tracking)
    add(desk)
    desk.post(f"projects/{desk.tab.project_id}/webhooks/", name="deploy")
    listed = listed_tools(desk.tab)
    assert [tool["name"] for tool in listed].count("createFollowUp") == 1
    framing = 150  # the JSON-RPC envelope, and the read-only marks
    assert len(json.dumps(listed, separators=(",", ":"), ensure_ascii=False).encode()) + framing <= 6500


def test_a_human_can_use_each_trigger_that_the_form_offers_and_their_script_needs_no_card(desk):
    add(desk)
    desk.post(f"projects/{desk.tab.project_id}/webhooks/", name="deploy")
    desk.post(f"projects/{desk.tab.project_id}/services/", name="web", command="serve", folder="/srv")
    desk.agent.call("createTasks", tasks=[{"title": "Dig"}, {"title": "Plant", "block_on": ["Dig"]}])
    dig, plant = sorted(task["id"] for task in desk.get("tasks/")["results"])
    typed = {"at": "18:00", "repeat": "@daily", "value": "7", "script": "true", "task_done": dig, "task_ready": plant}
    answers = {}
    for choice in desk.get(f"tabs/{desk.tab.pk}/triggers/"):
        body = {
            each["name"]: each["options"][0]["value"]
            if each["options"]
            else typed.get(each["name"], each["preset"] or None)
            for each in choice["inputs"]
        }
        reply = desk.api.post(f"tabs/{desk.tab.pk}/follow-ups/", {"prompt": "Look", **body}).json()
        answers[choice["trigger"]] = reply.get("state") or reply["code"]
    assert answers.pop("service_stopped") == "act_now"
    assert list(answers.values()) == ["waiting"] * 9
    assert desk.decisions() == []
    assert {run["script"] for run in desk.host.section("runs")} == {"true", SCRIPT}
