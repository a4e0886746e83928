"""listTasks, and what an agent is told at the start of a session."""

from collections.abc import Sequence

from maiterm.common import limits
from maiterm.common.errors import Invalid
from maiterm.common.text import shorten
from maiterm.core.models import Tab
from tasks_app import briefs
from tasks_app.actions.problems import Problems, check_size
from tasks_app.lanes import lane_named
from tasks_app.models import Workstream
from tasks_app.queries import listing
from tasks_app.queries.listing import Row
from tasks_app.queries.rows import no_such_task, tasks_in, workstream_names
from tasks_app.tools import lines
from tasks_app.tools.roster import roster

ROOM = limits.REPLY_BYTES - 1000  # the rest is for our own closing lines
_USUAL_LIMIT = 100
_MOST_ROWS = 2000  # more than a reply has room for
_LAST_OFFSET = 10**9
_NAMES_ROOM = 16_000
_BRIEFING_ROWS = 15
_BRIEFING_NOTE = 300
_SCOPES = {"tab": True, "mine": True, "me": True, "workspace": False, "project": False, "all": False, "tabs": False}

_INSTRUCTION = (
    "Track multi-step work with maiterm's task tools (listTasks, createTasks, updateTasks): the user and other agents "
    "share that list. Keeping a to-do list of your own for this project? Move its unfinished items there now. "
    "When only the user can unblock you, put the question on the task with `ask`, never only in your reply; "
    "the answer comes as a message. "
    "They cannot see this session, so make each question, option and note stand alone. "
    "Move finished work that they should see to review, with a note; `claim_next` takes the next ready task."
)


def list_tasks(
    tab: Tab,
    *,
    scope: str = "workspace",
    ready: bool = False,
    status: str = "",
    workstream: str = "",
    search: str = "",
    limit: int = _USUAL_LIMIT,
    offset: int = 0,
    ids: Sequence[int] = (),
) -> str:
    if (own := _SCOPES.get(scope.strip().lower())) is None:
        raise Invalid("invalid", f"scope “{shorten(scope, 40)}” is unknown. Use tab, workspace or tabs.")
    if limit < 1 or not 0 <= offset <= _LAST_OFFSET:
        raise Invalid("invalid", f"limit must be 1 or more, and offset from 0 to {_LAST_OFFSET:,}.")
    if scope.strip().lower() == "tabs" and not ids:
        return roster(tab, limit=limit, offset=offset)
    names = workstream_names(tab.project_id)
    if ids:
        return _whole_rows(tab, ids, offset, _workstreams_line(names))
    limit, lane = min(limit, _MOST_ROWS), status and lane_named(status)
    rows = listing.listed(
        tab, own=own, ready=ready, lane=lane, workstream=workstream, search=search, offset=offset, limit=limit + 1
    )
    closing = [_workstreams_line(names)]
    if not rows:
        return "\n".join(["No tasks match.", *closing])
    texts = lines.brief(tab, rows[:limit], with_text=own)
    body, shown = _grouped(rows, texts, names, ROOM - len(closing[0].encode()))
    closing.append(f"{lines.LEGEND}. Pass ids for {'whole ' * own}details and notes.")
    if shown < len(rows):
        closing.append(f"Cut after {shown} rows. For more, repeat with offset={offset + shown}, or narrow the list.")
    return "\n".join([*body, *closing])


def instruction(tab: Tab) -> str:
    return _INSTRUCTION if tab.preferences.task_tracking else ""


def state(tab: Tab) -> str:
    if not tab.preferences.task_tracking or not (rows := listing.in_flight_on(tab, _BRIEFING_ROWS + 1)):
        return ""
    shown = rows[:_BRIEFING_ROWS]
    notes = briefs.humans_notes([row.id for row in shown], width=_BRIEFING_NOTE)
    listed = [
        "\n  ".join([shorten(line, 300), *filter(None, [notes.get(row.id)])])
        for row, line in zip(shown, lines.brief(tab, shown, with_text=False), strict=True)
    ]
    more = ["There are more: call listTasks with scope tab."] * (len(rows) > _BRIEFING_ROWS)
    return "\n".join(["This tab's tasks in flight:", *listed, *more])


def _grouped(rows: list[Row], texts: list[str], names: dict[int, str], room: int) -> tuple[list[str], int]:
    """As many of the first rows as fit, under their workstreams' headings; and how many that is."""
    groups: dict[int | None, list[str]] = {}
    shown = 0
    for row, text in zip(rows, texts, strict=False):
        is_first = row.workstream_id not in groups
        added = f"[{names.get(row.workstream_id or 0, Workstream.NONE)}]\n{text}" if is_first else text
        if (room := room - len(added.encode()) - 1) < 0 and shown:
            break
        groups.setdefault(row.workstream_id, []).append(added)
        shown += 1
    return [line for group in groups.values() for line in group], shown


def _workstreams_line(names: dict[int, str]) -> str:
    line = f"Workstreams: {'; '.join(names.values()) or 'none'}"
    if len(encoded := line.encode()) <= _NAMES_ROOM:
        return line
    kept = encoded[:_NAMES_ROOM].decode(errors="ignore").rpartition("; ")[0]
    return f"{kept}; and more that do not fit ({len(names):,} in all)"


def _whole_rows(tab: Tab, ids: Sequence[int], offset: int, closing: str) -> str:
    """One detail can be longer than a reply, so here `offset` counts characters."""
    check_size("ids", len(ids))
    found = tasks_in(tab.project_id, ids)
    if missing := [task_id for task_id in dict.fromkeys(ids) if task_id not in found]:
        problems = Problems()
        for task_id in missing:
            problems.add(no_such_task(task_id))
        problems.raise_if_any()
    text = "\n".join(lines.whole(tab, [found[task_id] for task_id in dict.fromkeys(ids)]))[offset:]
    part = text.encode()[: ROOM - len(closing.encode())].decode(errors="ignore")
    cut = [f"Cut here. For the rest, repeat with offset={offset + len(part)}."] * (len(part) < len(text))
    return "\n".join([part, *cut, closing])
