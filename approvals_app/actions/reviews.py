from typing import Any

from approvals_app.actions.notifications import notify
from approvals_app.queries.reviews import REVIEW, TITLE, closing_note
from maiterm.core.access import can_change
from tasks_app.models import Task, Work
from tasks_app.queries.rows import notes_on


def on_review_asked(*, task: Task, work: Work, **_: Any) -> None:
    if work.host and can_change(work.host.owner, task.project_id):
        note = closing_note(work, notes_on([task.pk]).get(task.pk, []))
        notify(user=work.host.owner, kind=REVIEW.name, subject_id=task.pk, title=f"{TITLE}: {task.title}", body=note)
