from typing import Any
from urllib.parse import parse_qsl, urlsplit

from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse

from approvals_app.queries.scripts import cards_for
from followups_app.queries.rows import rows_of
from maiterm.common.errors import NotFound
from maiterm.console.pages.base import render_page
from maiterm.core.access import owns
from maiterm.core.admin.base import user_of
from maiterm.core.api import tabs as tabs_api
from maiterm.core.models import Launch, Tab
from maiterm.core.queries.tabs import LOSSES, tab_for
from tasks_app.api.panel import render_panel
from tasks_app.api.render import render_tasks
from tasks_app.queries.board import filtered

UNFOLDED_ROWS = 50

_EFFECTS = {
    "reload": "The agent is stopped, and started again on the same session. A turn that it is in is cut short.",
    "fork": "A new tab continues from a copy of this session. Tasks and follow-ups stay here.",
    "suspend": "The agent is stopped, and its messages are held until you wake it. A turn that it is in is cut short.",
    "wake": "The agent is started again on its session.",
    "archive": "The agent is stopped. Its tasks leave the Board, and its follow-ups are held, until you restore it.",
    "restore": "The tab comes back with its tasks and follow-ups.",
    **LOSSES,
}
_STOPS_THE_AGENT = ("reload", "suspend", "archive")


def tab(request: HttpRequest, id: int) -> HttpResponse:
    user = user_of(request)
    try:
        tab = tab_for(user, id)
    except NotFound as refusal:
        raise Http404 from refusal
    row, panel = tabs_api.render(user, [tab])[0], render_panel(user, tab)
    return render_page(
        request,
        "tab",
        title=tab.name,
        tab=tab,
        row=row,
        projects=[tab.project],
        verbs=[_verb(name) for name in row["controls"]],
        launch=tab.launches.filter(state=Launch.State.PENDING).exclude(detail="").first(),
        screen_off=_why_no_screen(tab),
        dock="follow-ups" if request.GET.get("dock") == "follow-ups" else "tasks",
        panel=panel,
        unfolded=_unfolded(user, panel["counts"], request.GET.get("unfold", "")),
        cards=cards_for(user, tab.pk),
        follow_ups=[follow_up for follow_up in rows_of(user, tab) if follow_up.approval is None],
        can_schedule=owns(user, tab.host) and tab.state != Tab.State.CLOSED and tab.preferences.follow_ups_on,
    )


def _verb(name: str) -> dict[str, Any]:
    destructive = name in LOSSES
    confirm = destructive or name in _STOPS_THE_AGENT
    return {"name": name, "effect": _EFFECTS[name], "destructive": destructive, "confirm": confirm}


def _why_no_screen(tab: Tab) -> str:
    if tab.state != Tab.State.OPEN:
        return f"This tab is {tab.state}, so no agent runs in it."
    if not tab.has_terminal:
        return "This tab has no terminal. Its agent gets messages in the reply to its next tool call."
    return "" if tab.host.online else f"Its host, {tab.host.name}, is away. The screen returns when it does."


def _unfolded(user: User, counts: list[dict[str, Any]], key: str) -> dict[str, Any] | None:
    """The rows behind one of the panel's counts: those of the list that it points at."""
    for count in counts:
        if count["key"] == key:
            filters: dict[str, Any] = dict(parse_qsl(urlsplit(count["url"]).query))
            here = tab_for(user, int(filters.pop("here")))
            return {**count, "tasks": render_tasks(user, filtered(user, **filters)[:UNFOLDED_ROWS], here=here)}
    return None
