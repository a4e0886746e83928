"""What a shift has done, as rows for a page and as Markdown for a pull request."""

import re
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from maiterm.common import worktree_names
from maiterm.common.text import duration, one_line, plural
from maiterm.core.models import Tab
from maiterm.shifts.models import Assignment, Shift
from maiterm.shifts.planning import LIVE, Stage, State, Worker
from maiterm.shifts.queries.standing import assignments_of, starts_left_of, workers_of
from maiterm.shifts.queries.tasks import NEEDS_YOUR_WORD, outlook
from tasks_app.models import Task

HEADINGS = {
    "waiting": "Waiting for you",
    "failed": "Failed",
    "under_way": "Under way",
    "done": "Done",
    "left": "Taken out of the shift",
    "not_started": "Not started",
}

_DOING = {
    Stage.PREPARING: "Its worktree is being set up.",
    Stage.COMMITTING: "Its work is being committed.",
    Stage.REVIEWING: "It waits for your review.",
    Stage.QUEUED: "It is in the merge queue.",
    Stage.MERGING: "It is being merged and checked.",
}
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&#@!]")


@dataclass(frozen=True)
class Line:
    task: int
    title: str
    words: str
    tab: int | None = None
    needs_word: Task | None = None  # it would be taken if the owner said so


@dataclass(frozen=True)
class Report:
    sections: dict[str, list[Line]]
    totals: str
    checked: str

    @property
    def summary(self) -> str:
        counts = [f"{len(lines)} {HEADINGS[key].lower()}" for key, lines in self.sections.items() if lines]
        return ", ".join(counts).capitalize() + "." if counts else "It has no task."


def report_of(shift: Shift) -> Report:
    now, assignments = timezone.now(), list(shift.assignments.select_related("task", "tab").order_by("stage_at", "pk"))
    workers = {worker.id: worker for worker in workers_of(shift, assignments_of(shift), now)}
    sections: dict[str, list[Line]] = {key: [] for key in HEADINGS}
    for each in (each for each in assignments if not each.superseded):
        key, words = _fate(each, workers.get(each.pk))
        tab = each.tab_id if each.tab and each.tab.state in Tab.PRESENT else None
        sections[key].append(Line(each.number, each.title, words, tab))
    otherwise = _why_no_more(shift, now)
    for listed in outlook(shift):
        task = listed.task
        needs_word = task if listed.why_not == NEEDS_YOUR_WORD else None
        sections["not_started"].append(Line(task.pk, task.title, listed.why_not or otherwise, needs_word=needs_word))
    checked = f"Every merge passed the check: {one_line(shift.check_command)}"
    checked = checked if shift.check_command else "Nothing was checked: the shift had no check command."
    return Report(sections, _totals(shift, assignments, now), checked if shift.begun else "")


def as_markdown(shift: Shift, report: Report) -> str:
    """Task numbers are spelled out, since a forge would take #42 for one of its own."""
    opening = f"Shift {shift.pk} is {shift.state}, on branch `{shift.branch}`. {_plain(shift.detail)}".rstrip()
    lines = [f"# {_plain(shift.name)}", "", opening, "", f"{report.summary} {_plain(report.checked)}".rstrip()]
    lines += ["", *(f"    {line}" for line in shift.output.splitlines())] * bool(shift.output)
    for key, found in report.sections.items():
        entries = [f"- **{_plain(line.title)}** (task {line.task}). {_plain(line.words)}".rstrip() for line in found]
        lines += ["", f"## {HEADINGS[key]}", "", *entries] * bool(found)
    return "\n".join([*lines, "", report.totals])


def _fate(assignment: Assignment, worker: Worker | None) -> tuple[str, str]:
    if assignment.stage == Stage.DONE:
        merged = f"{plural(assignment.commits, 'commit')}, merged as {assignment.sha[:10]}."
        return "done", merged if assignment.commits else assignment.detail
    if assignment.stage not in LIVE or worker is None:
        kept = f" Any work is in the worktree of {worktree_names.branch_of(assignment.worktree)}."
        return "failed" if assignment.stage == Stage.FAILED else "left", assignment.detail + kept * bool(
            assignment.tab_id
        )
    doing = _DOING.get(worker.stage) or _working_words(assignment, worker)
    return "under_way" if worker.will_move else "waiting", f"{doing} {assignment.detail}".rstrip()


def _working_words(assignment: Assignment, worker: Worker) -> str:
    if assignment.task and assignment.task.asking:
        return "Its agent has a question."
    if worker.blocked:
        return "It waits on another task or for a script's approval, or its tab is suspended."
    if worker.recovering:
        return "Its agent has stalled, and is expected to go on by itself."
    if not worker.will_move:
        return "Its agent has stalled."
    return "Its agent is at work." if worker.holds_a_place else "Its agent waits for a follow-up."


def _why_no_more(shift: Shift, now: datetime) -> str:
    if shift.state == State.STOPPED:
        return "The shift was stopped first."
    if shift.ended_at and not shift.begun:
        return "The shift did not begin."
    if starts_left_of(shift, now):
        return "It waits on a task that waits for you." if shift.state == State.FINISHED else "It waits for its turn."
    return "The stop time came first." if shift.until and shift.until <= now else "The cap on tasks was reached."


def _totals(shift: Shift, assignments: list[Assignment], now: datetime) -> str:
    facts = [plural(sum(each.commits for each in assignments if each.stage == Stage.DONE), "commit")]
    for name in ("turns", "tokens"):
        known = [count for each in assignments if (count := getattr(each, name)) is not None]
        facts += [plural(sum(known), name[:-1])] * bool(known)
    facts.append(plural(sum(each.recoveries for each in assignments), "recovery", "recoveries"))
    return f"{', '.join(facts)}, in {duration(((shift.ended_at or now) - shift.created_at).total_seconds())}."


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text))
