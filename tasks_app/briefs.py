"""A task in full, as the first prompt of an agent that knows nothing else."""

from collections.abc import Collection

from maiterm.common import limits
from maiterm.common.text import shorten
from tasks_app.lanes import Lane
from tasks_app.models import Note, Task
from tasks_app.queries.graph import blockers_of
from tasks_app.queries.rows import notes_on
from tasks_app.queries.work import whereabouts

_PREREQUISITES_NAMED = 20
_PART_BYTES = limits.PROMPT.size // 2


def whole_task(task: Task, *, at_hand: Collection[int] = ()) -> str:
    """Not yet defused. Notes are quoted under their author, since neither need be the user.

    `at_hand` are tasks whose work is already in the agent's checkout.
    """
    rest = f"\n(For the rest, call listTasks with ids [{task.pk}].)"
    notes = [_quoted(note) for note in notes_on([task.pk]).get(task.pk, [])]
    background = [*["Its notes:", *notes] * bool(notes), *_prerequisites(task, at_hand)]
    parts = (task.detail.strip(), "\n".join(background))
    return "\n\n".join(
        [f"Start on task #{task.pk} now: {task.title}", *(_fitted(part, rest) for part in parts if part)]
    )


def humans_notes(task_ids: list[int], *, width: int = limits.NOTE.size) -> dict[int, str]:
    """Each task's newest note by a human, under the name of whoever wrote it."""
    newest = {each.task_id: each for notes in notes_on(task_ids).values() for each in notes if each.by == Note.By.HUMAN}
    return {pk: f"Note from {note.author or 'the user'}: {shorten(note.text, width)}" for pk, note in newest.items()}


def _prerequisites(task: Task, at_hand: Collection[int]) -> list[str]:
    done = [each for each in blockers_of([task.pk]).get(task.pk, []) if each.lane == Lane.DONE][:_PREREQUISITES_NAMED]
    ids = [each.id for each in done]
    notes, places = notes_on(ids), whereabouts(ids) | dict.fromkeys(at_hand, "Its work is in your checkout.")
    lines = []
    for each in done:
        lines.append(f"It builds on #{each.id} “{each.title}”, which is done. {places.get(each.id, '')}".rstrip())
        lines += [_quoted(note) for note in notes.get(each.id, []) if note.is_an_agents][-1:]
    return lines


def _quoted(note: Note) -> str:
    return f"| {note.author or note.by} ({note.by}): {note.text}"


def _fitted(text: str, rest: str) -> str:
    kept = text.encode()[:_PART_BYTES].decode(errors="ignore")
    return text if kept == text else f"{kept}…{rest}"
