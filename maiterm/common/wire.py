"""Every request, report and section between a host and the server. docs/reference/host-protocol.md explains each.

A host of the last release must still be understood, so a new argument needs a default.
"""

# mypy: disable-error-code="empty-body"

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict  # before Python 3.12, pydantic cannot read the standard one

from maiterm.common.declarations import Section, report, request
from maiterm.common.protocol import AgentState
from maiterm.common.stalls import Cause

# The host itself


class Welcome(TypedDict):
    host: int
    version: str


class Token(TypedDict):
    token: str


class Joined(Token):
    version: str


@request("hello")
def hello(
    *,
    version: str = "",
    machine: str = "",
    timezone: str = "UTC",
    in_flight: Sequence[int] = (),
    receipts: Sequence[str] = (),
) -> Welcome: ...
@request("join")
def join() -> Joined: ...
@request("ping")
def ping() -> None: ...
@request("credential")
def credential() -> Token: ...


# Tabs


class TabRow(TypedDict):
    id: int
    name: str
    project: int
    state: str
    runtime: str
    session_id: str
    folder: str
    agent: str


class Whereabouts(TypedDict):
    """What git knows about a folder."""

    folder: str
    repository: str
    remote: str
    branch: str


class Located(Whereabouts):
    identity: str  # stays with the repository when it is moved
    title: str  # for a new project


class Opened(Token):
    tab: int
    name: str
    project: int
    project_name: str
    taken_over: bool


class Briefing(TypedDict):
    text: str


# A report's answer is empty when it does not come in time.
class SessionOwner(TypedDict, total=False):
    tab: int


class Farewell(TypedDict, total=False):
    closed: bool
    summary: str


class Todo(TypedDict):
    """Beyond its id, as the agent wrote it: a hook has nobody to refuse to."""

    id: str
    title: NotRequired[Any]
    detail: NotRequired[Any]
    status: NotRequired[Any]


TABS = Section("tabs", TabRow)


@request("tab.open")
def tab_open(
    *,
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
) -> Opened: ...
@request("tab.token")
def tab_token(*, tab: int) -> Token: ...
@request("tab.identify")
def tab_identify(*, token: str, live: bool = False) -> TabRow: ...
@request("tab.briefing")
def tab_briefing(*, tab: int) -> Briefing: ...
@report("tab.report")
def tab_report(
    *,
    tab: int,
    agent: AgentState | None = None,
    detail: str | None = None,
    branch: str | None = None,
    version: str | None = None,
    can_fork: bool | None = None,
    folder: str | None = None,
) -> None: ...
@report("tab.session")
def tab_session(*, tab: int, session_id: str) -> SessionOwner: ...
@report("tab.exited")
def tab_exited(*, tab: int, quit: bool, detail: str = "", stopped: bool = False) -> Farewell: ...
@report("tab.todos")
def tab_todos(*, tab: int, session_id: str, items: Sequence[Todo], whole: bool = False) -> None: ...


# Stalls


class PatienceRow(TypedDict):
    seconds: float
    active: list[int]  # the tabs that hold an Active task


PATIENCE = Section("patience", PatienceRow)


@report("tab.halt")
def tab_halt(
    *,
    tab: int,
    cause: Cause | None = None,
    key: str = "",
    since: float = 0,
    detail: str = "",
    digest: str = "",
    in_turn: bool = False,
    attended: bool = False,
    again: bool = False,
    needs_human: bool = False,
    resets_at: float | None = None,
    resumes: bool = False,
) -> None: ...
@report("tab.read")
def tab_read(*, tab: int) -> None: ...


# Starting an agent


class LaunchRow(TypedDict):
    id: int
    tab: int
    reason: str
    source: int | None
    recipe: NotRequired[str | None]
    worktree: NotRequired[str | None]


class RecipeFields(TypedDict):
    key: str
    runtime: str
    label: str
    folder: str
    checkout: str


LAUNCHES = Section("launches", LaunchRow)
CLAIMED_LAUNCHES = Section("claimed_launches", LaunchRow)


@report("recipe.used")
def recipe_used(*, tab: int, key: str, runtime: str, label: str, folder: str, checkout: str) -> None: ...
@request("launch.claim")
def launch_claim(*, id: int) -> None: ...
@report("launch.held")
def launch_held(*, id: int, detail: str) -> None: ...
@report("launch.lost")
def launch_lost(*, id: int, detail: str) -> None: ...
@report("launch.done")
def launch_done(*, id: int, ok: bool, detail: str = "") -> None: ...


# Messages


class MessageRow(TypedDict):
    id: int
    attempt: int
    tab: int
    urgent: bool
    due_at: float
    insisted: NotRequired[bool]
    only_finish: NotRequired[bool]


class Claimed(TypedDict):
    text: str
    reference: str


MESSAGES = Section("messages", MessageRow)


@request("message.claim")
def message_claim(*, id: int, attempt: int) -> Claimed: ...
@report("message.held")
def message_held(*, id: int, reason: str, detail: str = "") -> None: ...
@report("message.typed")
def message_typed(*, id: int, attempt: int) -> None: ...
@report("message.release")
def message_release(*, id: int, attempt: int) -> None: ...
@report("message.unconfirmed")
def message_unconfirmed(*, id: int, attempt: int, detail: str) -> None: ...
@report("message.left")
def message_left(*, id: int, in_box: bool) -> None: ...
@report("message.received")
def message_received(*, tab: int, references: list[str]) -> None: ...
@report("message.trouble")
def message_trouble(*, id: int, detail: str) -> None: ...


# A task's work


class WorkTrail(TypedDict):
    """Where and when a task was worked on. The server keeps it, and the host fills in what git knows."""

    folder: str
    checkout: str  # the top of the one that was last read
    began: float
    since: float  # when its tab last took it up
    until: float | None
    ended: bool  # `head` is final
    earlier: list[list[str]]  # the base and head of each stretch before this one
    base: str
    head: str
    loose: list[str]  # uncommitted files


class Commit(TypedDict):
    sha: str
    subject: str


class WorkReading(TypedDict):
    trail: WorkTrail
    branch: str
    commits: list[Commit]
    commit_count: int
    files: list[str]
    file_count: int
    uncommitted: int
    added: int
    removed: int
    stamp: str  # differs when the diff may


class WorkRow(TypedDict):
    task: int
    step: int
    tab: int | None
    trail: WorkTrail


WORKS = Section("works", WorkRow)


@report("work.read")
def work_read(*, task: int, step: int, reading: WorkReading | None = None, problem: str = "") -> None: ...


# Shifts

ShiftOutcome = Literal["ok", "unchanged", "merged", "bounced", "waiting", "error"]


@dataclass(frozen=True)
class JobResult:
    """What the host reports of a shift's job."""

    outcome: ShiftOutcome
    detail: str = ""
    output: str = ""
    sha: str = ""
    commits: int = 0
    turns: int | None = None
    tokens: int | None = None


class ShiftSettings(TypedDict):
    workstream: str
    until: str
    max_tasks: int | None
    setup: str
    check: str
    timeout_seconds: int
    pass_env: list[str]
    review: bool
    new_tasks: bool
    take_assigned: bool


class PlannedTask(TypedDict):
    id: int
    title: str
    why_not: str


class ShiftPlan(TypedDict):
    shift: int | None
    branch: str
    until: str
    tasks: list[PlannedTask]
    warnings: list[str]


class ShiftJob(TypedDict):
    assignment: int
    step: int
    stage: str
    worktree: str
    tab: int | None
    subject: str
    sha: str
    bounced: bool


class ShiftRow(TypedDict):
    id: int
    running: bool
    begun: bool
    checkout: str
    branch: str
    base: str
    recipe: str
    setup: str
    check: str
    pass_env: list[str]
    timeout_seconds: int
    jobs: list[ShiftJob]


SHIFTS = Section("shifts", ShiftRow)


@request("shift.open")
def shift_open(
    *,
    project: int,
    recipe: RecipeFields,
    agents: int,
    settings: ShiftSettings,
    base: str,
    branches: Sequence[str],
    dry_run: bool,
) -> ShiftPlan: ...
@request("shift.join")
def shift_join(*, shift: int, recipe: RecipeFields, agents: int) -> None: ...
@report("shift.done")
def shift_done(
    *,
    shift: int,
    assignment: int | None,
    step: int,
    outcome: ShiftOutcome,
    detail: str = "",
    output: str = "",
    sha: str = "",
    commits: int = 0,
    turns: int | None = None,
    tokens: int | None = None,
) -> None: ...


# Watch scripts


class ConditionInput(TypedDict):
    """What a condition gets and an agent's script does not."""

    condition: int
    value: str
    names: list[str]  # of variables, whose values the host finds


class RunRow(TypedDict):
    id: int
    follow_up: int
    tab: int
    script: str
    folder: str
    timeout_seconds: int
    given: NotRequired[ConditionInput]


class WatchRow(TypedDict):
    follow_up: int


RUNS = Section("runs", RunRow)
WATCHES = Section("watches", WatchRow)


@request("run.claim")
def run_claim(*, id: int) -> None: ...
@report("run.done")
def run_done(
    *,
    id: int,
    result: str,
    exit_code: int | None = None,
    output: str = "",
    truncated: bool = False,
    detail: str = "",
    seconds: float | None = None,
) -> None: ...


# Services


class ServiceRow(TypedDict):
    id: int
    run: str
    state: str
    command: str
    folder: str
    port: int | None
    url: str
    pattern: str


class LookupRow(TypedDict):
    id: int
    kind: str
    arguments: dict[str, Any]


class Placed(TypedDict):
    project: int
    host: int


SERVICES = Section("services", ServiceRow)
LOOKUPS = Section("lookups", LookupRow)


@request("service.place")
def service_place(
    *,
    repository: str,
    remote: str,
    project: str,
    create: bool,
    folder: str = "",
    branch: str = "",
    identity: str = "",
    title: str = "",
) -> Placed: ...
@request("lookup.answer")
def lookup_answer(*, id: int, answer: dict[str, Any]) -> None: ...
@report("service.ready")
def service_ready(*, id: int, run: str) -> None: ...
@report("service.ended")
def service_ended(
    *, id: int, run: str, crashed: bool, exit_code: int | None, detail: str, cut_off: bool = False
) -> None: ...


# Permission cards


@request("permission.open")
def permission_open(*, tab: int, key: str, tool: str, input: str, ring: bool) -> None: ...
@report("permission.closed")
def permission_closed(*, key: str = "") -> None: ...


# Desktop notifications and live screens


class NotificationRow(TypedDict):
    id: int
    key: str
    title: str
    body: str
    url: str


class WatcherRow(TypedDict):
    id: int
    tab: int


NOTIFICATIONS = Section("notifications", NotificationRow)
WATCHED = Section("watched", WatcherRow)


@report("notification.shown")
def notification_shown(*, id: int) -> None: ...
@request("screen.show")
def screen_show(*, tab: int, capture: str, columns: int) -> None: ...
