"""What maiterm itself writes on a task."""

from maiterm.core.actors import SYSTEM
from tasks_app.actions.batch import editing
from tasks_app.models import Note, Task


def add_own_note(*, task: Task, text: str) -> None:
    """In a full log it takes the place of an earlier one of its own, so a night of retries costs nobody's words."""
    with editing(task.project_id, SYSTEM) as batch:
        task = batch.row(task.pk)
        notes = list(task.notes.order_by("pk"))
        if len(notes) >= Note.KEPT:
            next((note for note in notes if (note.by, note.author) == (Note.By.AGENT, SYSTEM.name)), notes[0]).delete()
        Note.objects.create(task=task, by=Note.By.AGENT, author=SYSTEM.name, text=text, at=batch.now)
        batch.touch(task)
