"""A task's work, as each surface and each dependent's agent is told of it."""

from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet

from maiterm.common.text import one_line, plural
from tasks_app import signals
from tasks_app.lanes import Lane
from tasks_app.models import Work

GUESS = "Another tab shared this checkout, so which changes are this task’s is a guess."


def works_of(task_ids: Iterable[int]) -> dict[int, Work]:
    return Work.objects.select_related("host__owner").in_bulk(list(task_ids))


def withheld(task_ids: list[int]) -> set[int]:
    return {task_id for provider in signals.REVIEW_WITHHELD for task_id in provider(task_ids)} if task_ids else set()


def awaiting_review(works: QuerySet[Work]) -> list[Work]:
    asked = Work.objects.filter(review_at__isnull=False).values("pk")  # or SQLite would begin with every task
    found = list(works.filter(pk__in=asked, task__lane=Lane.REVIEW, task__archived=False))
    hidden = withheld([work.pk for work in found])
    return [work for work in found if work.pk not in hidden]


def shown(work: Work | None) -> dict[str, Any] | None:
    if not (work and work.summary):
        return None
    facts = {"guess": work.guess, "words": in_words(work), "readable": bool(work.trail.get("head"))}
    return {"stamp": "", **work.summary, **facts}


def in_words(work: Work) -> str:
    summary = work.summary
    facts = [plural(summary["commit_count"], "commit") if summary["commit_count"] else "No commit"]
    facts += [f"on {summary['branch']}"] * bool(summary["branch"])
    loose = f" ({summary['uncommitted']:,} uncommitted)" * bool(summary["uncommitted"])
    files = f"{plural(summary['file_count'], 'file')}{loose} · +{summary['added']:,} −{summary['removed']:,}"
    words = f"{' '.join(facts)} · {files if summary['file_count'] else 'nothing changed'}"
    return f"{words}. {GUESS}" if work.guess else words


def whereabouts(task_ids: list[int]) -> dict[int, str]:
    """Where to find the work of those that changed anything."""
    found = {}
    for task_id, work in works_of(task_ids).items():
        if (summary := work.summary) and summary["file_count"]:
            branch = f"on branch {one_line(summary['branch'])}" if summary["branch"] else "on no branch"
            commit = f", at commit {work.commit[:12]}" * bool(work.commit)
            loose = f", with {plural(summary['uncommitted'], 'file')} uncommitted in {work.trail.get('checkout')}"
            found[task_id] = f"Its work is {branch}{commit}{loose * bool(summary['uncommitted'] and work.trail)}."
    return found
