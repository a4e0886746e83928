"""A tab's task panel, whole."""

from urllib.parse import urlencode

from django.contrib.auth.models import User
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from maiterm.core.access import can_operate
from maiterm.core.api.base import ApiView
from maiterm.core.models import Tab
from maiterm.core.queries.tabs import tab_for
from tasks_app import lanes, words
from tasks_app.api.lists import cursor_after
from tasks_app.api.render import Json, render_questions, render_tasks
from tasks_app.api.serializers import PanelSerializer
from tasks_app.models import Workstream
from tasks_app.queries.board import UNCLAIMED
from tasks_app.queries.panel import Panel, panel_of
from tasks_app.queries.rows import open_questions, workstream_names


class TabPanel(ApiView):
    @extend_schema(responses=PanelSerializer)
    def get(self, request: Request, id: int) -> Response:
        """What this tab is doing, by workstream, with counts that point at the rest."""
        return Response(render_panel(self.user, tab_for(self.user, id)))


def render_panel(user: User, tab: Tab) -> Json:
    panel, names = panel_of(tab), workstream_names(tab.project_id)
    cut = len(panel.tasks) < sum(panel.sizes.values())
    can_add = can_operate(user) and tab.state in Tab.PRESENT
    return {
        "tab": tab.pk,
        "project": tab.project_id,
        "groups": _groups(user, panel, names),
        "more": _list(tab, tab=tab.pk, view="in_flight", cursor=cursor_after(panel.tasks[-1])) if cut else None,
        "counts": _counts(tab, panel),
        "elsewhere": {"count": panel.counts["elsewhere"], "words": words.elsewhere(panel.counts["elsewhere"])},
        "questions": render_questions(user, open_questions(user).filter(tab=tab)),
        "workstreams": list(names.values()),
        "add_lanes": [{"lane": lane, "label": words.PANEL_LANES[lane]} for lane in lanes.STARTING],
        "controls": ["add"] * can_add,
        "labels": words.CONTROLS,
    }


def _groups(user: User, panel: Panel, names: dict[int, str]) -> list[Json]:
    """In the order in which the workstreams were made, so that a heading stays put while its rows move."""
    rows = list(zip(panel.tasks, render_tasks(user, panel.tasks), strict=True))
    return [
        {
            "workstream": name,
            "label": name or Workstream.NONE,
            "count": panel.sizes[pk],
            "tasks": [row for task, row in rows if task.workstream_id == pk],
        }
        for pk, name in [*names.items(), (None, None)]
        if pk in panel.sizes
    ]


def _counts(tab: Tab, panel: Panel) -> list[Json]:
    urls = {
        "unclaimed": _list(tab, tab=UNCLAIMED, view="in_flight"),
        "parked": _list(tab, tab=tab.pk, or_unclaimed="true", view="parked"),
        "done": _list(tab, tab=tab.pk, or_unclaimed="true", lane="done"),
        "dropped": _list(tab, tab=tab.pk, or_unclaimed="true", lane="dropped"),
    }
    return [
        {"key": key, "count": panel.counts[key], "label": f"{panel.counts[key]:,} {key}", "url": url}
        for key, url in urls.items()
    ]


def _list(of: Tab, **filters: object) -> str:
    return f"{reverse('task-list')}?{urlencode({'project': of.project_id, 'here': of.pk, **filters})}"
