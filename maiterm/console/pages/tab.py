from typing import Any
from urllib.parse import parse_qsl, urlsplit

from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse

from approvals_app.queries.decisions import SCRIPT
from approvals_app.queries.scripts import approval_offer
from followups_app.queries.follow_ups import listed, switched_off
from followups_app.queries.form import choices
from followups_app.queries.rows import Row, rows
from maiterm.common.errors import NotFound
from maiterm.console.pages import chat
from maiterm.console.pages.base import render_page
from maiterm.core.actors import Actor
from maiterm.core.admin.base import user_of
from maiterm.core.api import tabs as tabs_api
from maiterm.core.controls import Offer
from maiterm.core.models import Launch, Tab
from maiterm.core.queries.tabs import tab_for
from tasks_app.api.panel import render_panel
from tasks_app.api.render import render_tasks
from tasks_app.queries.board import ORDER, filtered

UNFOLDED_ROWS = 50


def tab(request: HttpRequest, id: int) -> HttpResponse:
    user = user_of(request)
    try:
        tab = tab_for(user, id)
    except NotFound as refusal:
        raise Http404 from refusal
    row, panel = tabs_api.render(user, [tab])[0], render_panel(user, tab)
    dock = asked if (asked := request.GET.get("dock")) in ("follow-ups", "chat") else "tasks"
    return render_page(
        request,
        "tab",
        title=tab.name,
        tab=tab,
        row=row,
        projects=[tab.project],
        launch=tab.launches.filter(state=Launch.State.PENDING).exclude(detail="").first(),
        screen_off=_why_no_screen(tab),
        dock=dock,
        chat=chat.chat(user, tab) if dock == "chat" else None,
        keys=chat.keys(user, tab, in_chat=dock == "chat"),
        panel=panel,
        unfolded=_unfolded(user, panel["counts"], request.GET.get("unfold", "")),
        cards=SCRIPT.rows(user, tab.pk),
        archived=_archived(user, tab),
        switched_off=switched_off(tab),
        follow_ups=_follow_ups(user, tab),
        triggers=choices(user, tab),
    )


def _follow_ups(user: User, tab: Tab) -> list[tuple[Row, Offer | None]]:
    """Each with what can be done to the approval of its script."""
    follow_ups = list(listed(tab))
    approvals = {each.pk: approval_offer(Actor.human(user), each.approval) for each in follow_ups if each.approval}
    return [(row, approvals.get(row.id)) for row in rows(user, follow_ups)]


def _archived(user: User, tab: Tab) -> dict[str, Any] | None:
    if tab.state != Tab.State.ARCHIVED:
        return None
    tasks = tab.tasks.order_by(*ORDER)
    return {"count": tasks.count(), "tasks": render_tasks(user, tasks[:UNFOLDED_ROWS])}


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
