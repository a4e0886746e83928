"""The card of a task that an agent has moved to Review."""

from django.contrib.auth.models import User
from rest_framework import serializers

from approvals_app.kinds import Kind
from approvals_app.queries.decisions import Decision
from maiterm.core.access import visible_projects
from maiterm.core.actors import Actor
from maiterm.core.api.base import Serializer
from maiterm.core.controls import Part, offer, part
from tasks_app import controls, signals
from tasks_app.models import Note, Work
from tasks_app.queries.rows import notes_on
from tasks_app.queries.titles import with_titles
from tasks_app.queries.work import awaiting_review, in_words

TITLE = "Ready for review"
_COMMITS_SHOWN = 10


class ReviewSerializer(Serializer):
    task = serializers.IntegerField()
    has_diff = serializers.BooleanField()


def closing_note(work: Work, notes: list[Note]) -> str:
    """The agent's last word, unless a human has had theirs since: it was then about an earlier round."""
    assert work.review_at
    notes = [note for note in notes if note.by != Note.By.AGENT or note.is_an_agents]
    before = [note for note in notes if note.at <= work.review_at]
    last = [note for note in [*before[-1:], *notes[len(before) :]] if note.by == Note.By.AGENT][-1:]
    return with_titles(work.task.project_id, last[0].text) if last else "The agent left no note."


def _cards(user: User, tab_id: int | None) -> list[Decision]:
    visible = Work.objects.filter(task__project__in=visible_projects(user), **{"task__tab": tab_id} if tab_id else {})
    if not (works := awaiting_review(visible.select_related("host__owner", "task__project", "task__tab__host__owner"))):
        return []
    ids = [work.pk for work in works]
    notes = notes_on(ids)
    checks = {task_id: words for provider in signals.CHECK_RESULTS for task_id, words in provider(ids).items()}
    return [_card(user, work, notes.get(work.pk, []), checks.get(work.pk, "")) for work in works]


def _card(user: User, work: Work, notes: list[Note], check: str) -> Decision:
    task, has_diff = work.task, bool(work.summary and work.summary["file_count"] and work.trail)
    assert work.review_at
    placed = controls.Placed(task, task.tab, work=work)
    return Decision(
        kind=REVIEW.name,
        id=task.pk,
        at=work.review_at,
        project=task.project_id,
        project_name=task.project.name,
        tab=task.tab_id,
        tab_name=task.tab.name if task.tab else None,
        title=TITLE,
        text=closing_note(work, notes),
        task=task.pk,
        task_title=task.title,
        icon="review",
        tone="review",
        parts=[
            *_evidence(work),
            *part("fine", work.problem and f"Its changes could not be read. {work.problem}"),
            *part("text", check),
            *part("command", f"maiterm tasks diff {task.pk}" * has_diff),
        ],
        digest=f"{work.review_at:%H%M%S%f}{work.commit}",
        body={"task": task.pk, "has_diff": has_diff},
        **offer([controls.SEND_BACK, controls.ACCEPT], Actor.human(user), placed, task.pk, letter="r"),
    )


def _evidence(work: Work) -> list[Part]:
    if not (summary := work.summary):
        return part("fine", "Its host has not read its changes yet." * (summary is None and work.following))
    commits = [f"{each['sha'][:7]} {each['subject']}" for each in summary["commits"][:_COMMITS_SHOWN]]
    return [
        *part("text", in_words(work)),
        *part("text", _listed(commits, summary["commit_count"])),
        *part("folded", _listed(summary["files"], summary["file_count"]), "Files"),
    ]


def _listed(lines: list[str], count: int) -> str:
    return "\n".join(lines + [f"and {count - len(lines):,} more"] * (count > len(lines)))


REVIEW = Kind(
    "review",
    _cards,
    lambda ids: {work.pk for work in awaiting_review(Work.objects.filter(pk__in=ids))},
    body=ReviewSerializer,
)
