"""A host's requests about itself, its tabs and their agents."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from maiterm.common import wire
from maiterm.common.errors import NotFound
from maiterm.common.protocol import AgentState
from maiterm.common.text import printable, shorten
from maiterm.core.actions import agents, hosts, launches, projects, recipes, tabs, tokens
from maiterm.core.actors import Actor
from maiterm.core.models import Host, Launch, Tab
from maiterm.core.prepared import prepared
from maiterm.core.queries.tabs import tab_on, unclosed_tabs
from maiterm.core.queries.tokens import digest
from maiterm.delivery import link
from maiterm.mcp.briefing import briefing


@link.section(wire.TABS)
def tab_rows(host: Host) -> list[wire.TabRow]:
    """A tab that awaits its first launch has no agent yet, and its host must not take that for a lost one."""
    awaiting = {row["tab"] for row in launch_rows(host)}
    rows = _tabs_on(host.pk)
    return [row | {"agent": "exited"} if row["id"] in awaiting and row["agent"] == "starting" else row for row in rows]


@prepared
def _tabs_on(host_id: int) -> QuerySet[Tab, Any]:
    tabs = unclosed_tabs().filter(host_id=host_id).order_by("pk")
    return tabs.values("id", "name", "project", "state", "runtime", "session_id", "folder", "agent")


@link.section(wire.LAUNCHES)
def launch_rows(host: Host) -> list[wire.LaunchRow]:
    return _launches_on(host.pk, state=Launch.State.PENDING)


@link.section(wire.CLAIMED_LAUNCHES)
def claimed_launch_rows(host: Host) -> list[wire.LaunchRow]:
    return _launches_on(host.pk, state=Launch.State.STARTED)


@prepared
def _launches_on(host_id: int, *, state: str) -> QuerySet[Launch, Any]:
    found = Launch.objects.filter(tab__host_id=host_id, state=state).order_by("pk")
    return found.values("id", "tab", "reason", "source", "recipe", "worktree")


@link.handles(wire.ping)
def ping(host: Host) -> None:
    hosts.host_seen(host=host)


@link.handles(wire.credential)
def credential(host: Host) -> wire.Token:
    return {"token": tokens.issue_machine_token(host=host, name="Side panel")}


@link.handles(wire.tab_open)
def open_tab(
    host: Host,
    folder: str,
    name: str = "",
    project: str = "",
    repository: str = "",
    remote: str = "",
    branch: str = "",
    runtime: str = "",
    session_id: str = "",
    identity: str = "",
    title: str = "",
) -> wire.Opened:
    if known := tabs.tab_with_session(host=host, runtime=runtime, session_id=session_id):
        tab = tabs.take_over(tab=known, folder=folder)
    else:
        found = (
            projects.project_named(user=host.owner, reference=project)
            if project
            else projects.project_of_folder(
                host=host, repository=repository or folder, remote=remote, identity=identity, title=title
            )
        )
        place = {"folder": folder, "branch": branch, "session_id": session_id}
        tab = tabs.create_tab(actor=Actor.host(host), project=found, host=host, name=name, runtime=runtime, **place)
    return {
        "tab": tab.pk,
        "name": tab.name,
        "project": tab.project_id,
        "project_name": tab.project.name,
        "token": tokens.issue_tab_token(tab=tab),
        "taken_over": known is not None,
    }


@link.handles(wire.tab_token)
def tab_token(host: Host, tab: int) -> wire.Token:
    if (found := unclosed_tabs().filter(host=host, pk=tab).first()) is None:
        raise NotFound(f"There is no open tab {tab}.")
    return {"token": tokens.issue_tab_token(tab=found)}


@link.handles(wire.tab_identify)
def identify(host: Host, token: str, live: bool = False) -> wire.TabRow:
    unrevoked = {"tokens__revoked_at": None} if live else {}  # in one filter, so that both are said of one token
    owners = Tab.objects.filter(tokens__digest=digest(token), **unrevoked).values_list("pk", flat=True)
    if row := next((row for row in tab_rows(host) if row["id"] in owners), None):
        return row
    raise NotFound("No open tab of this host has that token.")


@link.handles(wire.tab_session)
def session(host: Host, tab: int, session_id: str) -> wire.SessionOwner:
    return {"tab": agents.report_session(tab=tab_on(host, tab), session_id=session_id).pk}


@link.handles(wire.tab_report)
def report(
    host: Host,
    tab: int,
    agent: str | None = None,
    branch: str | None = None,
    version: str | None = None,
    detail: str | None = None,
    can_fork: bool | None = None,
    folder: str | None = None,
) -> None:
    values = {
        "agent": agent and AgentState(agent),
        "agent_detail": printable(detail) if detail else "" if agent or detail == "" else None,
        "branch": branch,
        "runtime_version": version and shorten(version, 100),
        "can_fork": can_fork,
        "folder": folder,
    }
    agents.report_agent(tab=tab_on(host, tab), **{name: value for name, value in values.items() if value is not None})


@link.handles(wire.tab_exited)
def exited(host: Host, tab: int, quit: bool, detail: str = "", stopped: bool = False) -> wire.Farewell:
    closed, summary = agents.report_exit(
        tab=tab_on(host, tab), human_quit=quit, detail=printable(detail), stopped=stopped
    )
    return {"closed": closed, "summary": summary}


@link.handles(wire.tab_briefing)
def tab_briefing(host: Host, tab: int) -> wire.Briefing:
    return {"text": briefing(tab_on(host, tab))}


@link.handles(wire.tab_todos)
def todos(host: Host, tab: int, session_id: str, items: Sequence[wire.Todo], whole: bool = False) -> None:
    agents.report_todos(tab=tab_on(host, tab), session_id=session_id, items=list(map(dict, items)), whole=whole)


@link.handles(wire.recipe_used)
def recipe_used(host: Host, tab: int, key: str, runtime: str, label: str, folder: str, checkout: str) -> None:
    fields: wire.RecipeFields = {"key": key, "runtime": runtime, "label": label, "folder": folder, "checkout": checkout}
    recipes.note_recipe(host=host, project_id=tab_on(host, tab).project_id, fields=fields)


@link.handles(wire.launch_claim)
def claim_launch(host: Host, id: int) -> None:
    launches.claim_launch(actor=Actor.host(host), launch=_launch(host, id))


@link.handles(wire.launch_held)
def hold_launch(host: Host, id: int, detail: str) -> None:
    launches.hold_launch(actor=Actor.host(host), launch=_launch(host, id), detail=printable(detail))


@link.handles(wire.launch_lost)
def lose_launch(host: Host, id: int, detail: str) -> None:
    launches.lose_launch(actor=Actor.host(host), launch=_launch(host, id), detail=printable(detail))


@link.handles(wire.launch_done)
def finish_launch(host: Host, id: int, ok: bool, detail: str = "") -> None:
    launches.finish_launch(actor=Actor.host(host), launch=_launch(host, id), ok=ok, detail=printable(detail))


def _launch(host: Host, launch_id: int) -> Launch:
    if launch := Launch.objects.select_related("tab").filter(tab__host=host, pk=launch_id).first():
        return launch
    raise NotFound(f"There is no launch {launch_id}.")
