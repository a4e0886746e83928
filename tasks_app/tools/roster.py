"""Who is in the project: listTasks with the scope `tabs`."""

from django.utils import timezone

from maiterm.common.text import brief_duration, shorten
from maiterm.core.models import Tab
from maiterm.core.queries.tabs import TAB_FIELDS, all_tabs, status_since, status_words

_TITLE_WIDTH = 80
_MOST_TABS = 60  # with the longest names and titles, these fit a reply


def roster(caller: Tab, *, limit: int, offset: int) -> str:
    present = all_tabs().filter(project_id=caller.project_id, state__in=Tab.PRESENT).order_by("pk")
    limit = min(limit, _MOST_TABS)
    found = list(present[offset : offset + limit + 1])
    tabs, now = found[:limit], timezone.now()
    fields = {name: TAB_FIELDS[name](tabs) for name in ("status", "since", "stall", "task")}
    lines = []
    for tab in tabs:
        state = [fields["status"].get(tab.pk) or status_words(tab)]
        if since := fields["since"].get(tab.pk) or status_since(tab):
            state.append(brief_duration((now - since).total_seconds()))
        state += ["(stalled)"] * (tab.pk in fields["stall"])
        task = fields["task"].get(tab.pk)
        work = f" | #{task['id']} {shorten(task['title'], _TITLE_WIDTH)}" if task else ""
        lines.append(f"@{shorten(tab.name, 60)}{'*' * (tab == caller)} (tab {tab.pk}) {' '.join(state)}{work}")
    more = [f"For more, repeat with offset={offset + limit}."] * (len(found) > limit)
    return "\n".join([*lines, "* = you", *more]) if lines else "No tabs match."
