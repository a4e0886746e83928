"""The tools as clients list them. These words sit in every agent's context, so they are kept few."""

from maiterm.core.models import Tab
from maiterm.mcp.arguments import array, record, typed
from maiterm.mcp.briefing import Part
from maiterm.mcp.tools import Tool
from tasks_app.actions.agent import CLEARABLE
from tasks_app.lanes import Lane
from tasks_app.models import Question
from tasks_app.tools import reading, writing

TEXT, INTEGER, BOOLEAN = typed("string"), typed("integer"), typed("boolean")
IDS = array(INTEGER)


def _offered(tab: Tab) -> bool:
    return tab.preferences.task_tracking


LIST = Tool(
    "listTasks",
    "List the project's tasks, shared with the user and other agents: by workstream, active first. "
    "A line is `#id lane title`; * is yours, @tab another's, else unclaimed. "
    "`after` gives prerequisites; `blocking` is what waits on it: check that before going idle.",
    record(
        scope=typed("string", "tab: only yours; tabs: who is here", enum=["tab", "workspace", "tabs"]),
        ready=typed("boolean", "Only what you can start now"),
        status=typed("string", enum=Lane.values),
        workstream=TEXT,
        search=TEXT,
        limit=typed("integer", "Default 100"),
        offset=INTEGER,
        ids=array(INTEGER, "Get these whole, with detail and notes"),
    ),
    reading.list_tasks,
    _offered,
    read_only=True,
)

CREATE = Tool(
    "createTasks",
    "Add up to 200 tasks, yours and todo by default. backlog is for what is shelved, not for what is next. "
    "Repeating an unfinished title returns that task.",
    record(
        "tasks",
        workstream=typed("string", "Name of the job; reuse a listed one"),
        tasks=array(
            record(
                "title",
                title=typed("string", "Up to 300 characters"),
                detail=TEXT,
                status=typed("string", enum=Lane.values),
                priority=typed("integer", "0 (highest) to 4"),
                block_on=array(TEXT, "Ids, or titles in this call"),
                assign_to=typed("string", "me, none or a tab"),
            )
        ),
    ),
    writing.create_tasks,
    _offered,
)

UPDATE = Tool(
    "updateTasks",
    "Change up to 200 tasks, all or none. Keep status current. Retract mistaken work as dropped, never done: "
    "only done frees what waits on it. A task shows blocked by itself while a prerequisite is unmet. "
    "When only the user can unblock you, `ask`: the answer comes as a message. "
    "They have not seen your session, so make questions and notes stand alone.",
    record(
        updates=array(
            record(
                "id",
                id=INTEGER,
                status=typed("string", enum=Lane.values),
                title=TEXT,
                detail=typed("string", "Replaces the spec"),
                note=typed("string", "Appends a line to the log"),
                workstream=TEXT,
                priority=INTEGER,
                assign_to=typed("string", "me, none or a tab, whose agent is not told"),
                block_on=array(INTEGER, "Add prerequisites"),
                unblock_from=IDS,
                ask=record(
                    "text",
                    kind=typed("string", "action: only they can do it; external: a review", enum=Question.Kind.values),
                    text=TEXT,
                    options=array(TEXT, "Up to 6, for a decision"),
                    recommended=typed("string", "One option's text"),
                    command=typed("string", "Exact, for an action"),
                ),
                clear=array(typed("string", enum=list(CLEARABLE)), "Fields to empty"),
            )
        ),
        claim_next=typed("boolean", "Then take the next ready task and make it active"),
        workstream=typed("string", "Narrows claim_next"),
    ),
    writing.update_tasks,
    _offered,
)

DELETE = Tool(
    "deleteTasks",
    "Delete for good what should never have existed: tasks by id, or a workstream with all its tasks. "
    "To retract work, set it dropped instead. Refused for another tab's unfinished work, or a task still waited on.",
    record(ids=IDS, workstream=TEXT),
    writing.delete_tasks,
    _offered,
)

TOOLS = (LIST, CREATE, UPDATE, DELETE)
BRIEFING = Part(10, reading.instruction, reading.state)
