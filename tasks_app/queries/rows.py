"""Loading tasks and questions. Each loader is scoped, and what is out of its scope reads as unknown."""

from collections.abc import Iterable, Iterator

from django.contrib.auth.models import User
from django.db.models import QuerySet

from maiterm.common.errors import NotFound
from maiterm.common.text import shorten
from maiterm.core.access import visible_projects
from maiterm.core.models import Tab
from maiterm.core.prepared import prepared
from tasks_app.lanes import UNFINISHED
from tasks_app.models import Note, Question, Task, Workstream, key_of

_IDS_A_QUERY = 5000  # databases limit the parameters of one statement


def chunks(ids: Iterable[int]) -> Iterator[list[int]]:
    listed = list(ids)
    return (listed[start : start + _IDS_A_QUERY] for start in range(0, len(listed), _IDS_A_QUERY))


def no_such_task(task_id: int) -> NotFound:
    return NotFound(f"There is no task #{task_id} in this project.")


def tasks_in(project_id: int, ids: Iterable[int]) -> dict[int, Task]:
    # The project is compared here, so that the planner has no index but the primary key to choose.
    found = (task for some in chunks(ids) for task in _with_ids(some))
    return {task.pk: task for task in found if task.project_id == project_id}


@prepared
def _with_ids(ids: list[int]) -> QuerySet[Task]:
    return Task.objects.filter(pk__in=ids)


def task_in(project_id: int, task_id: int) -> Task:
    if task := tasks_in(project_id, [task_id]).get(task_id):
        return task
    raise no_such_task(task_id)


def tasks_for(user: User) -> QuerySet[Task]:
    """What is on the boards, which leaves out the rows of archived tabs."""
    return Task.objects.filter(project__in=visible_projects(user), archived=False)


def task_for(user: User, task_id: int) -> Task:
    if task := Task.objects.filter(project__in=visible_projects(user), pk=task_id).first():
        return task
    raise NotFound(f"There is no task #{task_id}.")


def workstreams_for(user: User) -> QuerySet[Workstream]:
    return Workstream.objects.filter(project__in=visible_projects(user))


def workstream_among(workstreams: QuerySet[Workstream], workstream_id: int) -> Workstream:
    if workstream := workstreams.filter(pk=workstream_id).first():
        return workstream
    raise NotFound(f"There is no workstream {workstream_id}.")


def workstream_names(project_id: int) -> dict[int, str]:
    return dict(sorted(_workstream_names(project_id)))


@prepared
def _workstream_names(project_id: int) -> QuerySet[Workstream, tuple[int, str]]:
    return Workstream.objects.filter(project_id=project_id).values_list("pk", "name")


def workstream_named(project_id: int, name: str) -> Workstream:
    if workstream := Workstream.objects.filter(project_id=project_id, name_key=key_of(name)).first():
        return workstream
    names = ", ".join(shorten(known, 60) for known in list(workstream_names(project_id).values())[:50]) or "none"
    raise NotFound(f"This project has no workstream “{shorten(name, 60)}”. Its workstreams: {names}.")


def tab_names(tab_ids: Iterable[int | None]) -> dict[int, str]:
    wanted = {tab_id for tab_id in tab_ids if tab_id}
    return dict(Tab.objects.filter(pk__in=wanted).values_list("pk", "name")) if wanted else {}


def can_take_tasks(tab_id: int) -> bool:
    return any(state in Tab.PRESENT for state in _state_of(tab_id))


@prepared
def _state_of(tab_id: int) -> QuerySet[Tab, str]:
    return Tab.objects.filter(pk=tab_id).values_list("state", flat=True)


@prepared
def unfinished_titled(project_id: int, title_keys: list[str]) -> QuerySet[Task]:
    return Task.objects.filter(project_id=project_id, title_key__in=title_keys, stored_lane__in=UNFINISHED)


def notes_on(task_ids: list[int]) -> dict[int, list[Note]]:
    notes: dict[int, list[Note]] = {}
    for note in Note.objects.filter(task_id__in=task_ids).order_by("pk"):
        notes.setdefault(note.task_id, []).append(note)
    return notes


@prepared
def notes_past_the_limit(task_id: int) -> QuerySet[Note, int]:
    return Note.objects.filter(task_id=task_id).order_by("-pk").values_list("pk", flat=True)[Note.KEPT :]


def questions_on(task_ids: list[int]) -> dict[int, Question]:
    found = Question.objects.filter(task_id__in=task_ids, state=Question.State.OPEN) if task_ids else ()
    return {question.task_id: question for question in found}


def open_questions(user: User) -> QuerySet[Question]:
    """Oldest first."""
    return _questions_for(user).filter(state=Question.State.OPEN, task__archived=False).order_by("asked_at", "pk")


def question_for(user: User, question_id: int) -> Question:
    if question := _questions_for(user).filter(pk=question_id).first():
        return question
    raise NotFound(f"There is no question {question_id}.")


def awaits_an_answer(tab: Tab) -> bool:
    return Question.objects.filter(tab=tab, state=Question.State.OPEN).exists()


def _questions_for(user: User) -> QuerySet[Question]:
    return Question.objects.filter(task__project__in=visible_projects(user)).select_related("task__project", "tab")
