"""Tasks and questions as every surface gets them, in a number of queries that does not depend on how many."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone

from maiterm.core.actors import Actor
from maiterm.core.controls import offer, part
from maiterm.core.models import Project, Tab
from maiterm.core.queries.recipes import recipes_for
from maiterm.delivery.api.serializers import MessageSerializer
from maiterm.delivery.models import Message
from maiterm.delivery.queries import all_messages
from tasks_app import controls, lanes, words
from tasks_app.messages import Told
from tasks_app.models import Note, Question, Task, Workstream
from tasks_app.queries import graph, work
from tasks_app.queries.board import is_stale
from tasks_app.queries.remedies import remedy_for
from tasks_app.queries.rows import notes_on, questions_on
from tasks_app.queries.titles import Titles

Json = dict[str, Any]


def render_tasks(user: User, tasks: Iterable[Task], *, here: Tab | None = None) -> list[Json]:
    """`here` is the tab from whose panel they are seen, which is the one to claim an unclaimed task."""
    page = _TaskPage(user, list(tasks), here if here and here.state in Tab.PRESENT else None)
    return [page.task(task) for task in page.tasks]


def render_task(user: User, task: Task) -> Json:
    return render_tasks(user, [task])[0]


def render_questions(user: User, questions: Iterable[Question]) -> list[Json]:
    """Each question comes with its task loaded."""
    listed = list(questions)
    page = _Page(user, [question.task for question in listed], listed)
    return [page.question(question, question.task) for question in listed]


def render_told(user: User, told: Told) -> Json:
    task = render_task(user, told.task)
    remedy = remedy_for(Actor.human(user), told, task["actions"])
    return {"task": task, "message": _message(user, told.message), "told": told.words, "remedy": remedy}


class _Page:
    def __init__(self, user: User, tasks: list[Task], questions: Sequence[Question], texts: Iterable[str] = ()) -> None:
        self.user = user
        self.actor = Actor.human(user)
        self.tasks = tasks
        self.projects = Project.objects.in_bulk({task.project_id for task in tasks})
        tab_ids = {task.tab_id for task in tasks} | {question.tab_id for question in questions}
        self.tabs = Tab.objects.select_related("host__owner").in_bulk(tab_ids - {None})
        self.titles = Titles([*texts, *_texts(questions)])

    def question(self, question: Question, task: Task) -> Json:
        tab = self.tabs.get(question.tab_id)
        options = [self.titles.put_in(task.project_id, option) for option in question.options]
        one_tap = words.CONFIRMATIONS.get(question.kind)
        offered = controls.controls_of_question(question, options, one_tap)
        return {
            "id": question.pk,
            "task": task.pk,
            "task_title": task.title,
            **self.place(task, tab),
            "kind": question.kind,
            "label": Question.Kind(question.kind).label,
            "text": self.titles.put_in(task.project_id, question.text),
            "options": options,
            "recommended": question.recommended,
            "command": question.command,
            "confirm": one_tap,
            "asked_at": question.asked_at,
            "controls": words.question_controls(self.user, task, tab),
            "parts": part("command", question.command),
            **offer(offered, self.actor, controls.Placed(task, tab), question.pk, letter=controls.QUESTION_LETTER),
        }

    def place(self, task: Task, tab: Tab | None) -> Json:
        project = {"project": task.project_id, "project_name": self.projects[task.project_id].name}
        return project | {"tab": tab and tab.pk, "tab_name": tab and tab.name}


class _TaskPage(_Page):
    def __init__(self, user: User, tasks: list[Task], here: Tab | None) -> None:
        self.here = here
        ids = [task.pk for task in tasks]
        self.now = timezone.now()
        self.notes = notes_on(ids)
        self.works = work.works_of(ids)
        self.withheld = work.withheld([task.pk for task in tasks if task.lane == "review"])
        self.questions = questions_on([task.pk for task in tasks if task.asking])
        self.blockers = graph.blockers_of(ids)
        self.blocking = graph.blocking_of(task.pk for task in tasks if task.lane != "done")
        self.workstreams = Workstream.objects.in_bulk({task.workstream_id for task in tasks} - {None})
        self.recipes = {recipe.project_id: recipe for recipe in reversed(recipes_for(user))}
        self.messages = all_messages().in_bulk({task.message_id for task in tasks} - {None})
        noted = (note.text for notes in self.notes.values() for note in notes)
        super().__init__(user, tasks, list(self.questions.values()), noted)

    def task(self, task: Task) -> Json:
        tab, workstream = self.tabs.get(task.tab_id), self.workstreams.get(task.workstream_id)
        question = self.questions.get(task.pk)
        return {
            "id": task.pk,
            **{name: getattr(task, name) for name in _AS_STORED},
            **self.place(task, tab),
            **(dependencies := self._dependencies(task)),
            **self._controls(task, tab, dependencies["hold"] or ""),
            "lane_label": lanes.LABELS[task.lane],
            "workstream": workstream and workstream.name,
            "stale": is_stale(task, self.now),
            "notes": [
                {"by": n.by, "author": n.author, "text": self._note_text(n, task), "at": n.at}
                for n in self.notes.get(task.pk, [])
            ],
            "work": work.shown(self.works.get(task.pk)),
            "question": question and self.question(question, task),
            "message": _message(self.user, self.messages.get(task.message_id)),
        }

    def _note_text(self, note: Note, task: Task) -> str:
        """A human's own words stay as they wrote them."""
        return note.text if note.by == Note.By.HUMAN else self.titles.put_in(task.project_id, note.text)

    def _dependencies(self, task: Task) -> Json:
        blockers = self.blockers.get(task.pk, [])
        return {
            "held": task.held,
            "hold": words.hold(blockers) if task.held else None,
            "blockers": [b._asdict() | {"state": b.state, "words": words.about_blocker(b)} for b in blockers],
            "blocking": [dependent._asdict() for dependent in self.blocking.get(task.pk, [])],
        }

    def _controls(self, task: Task, tab: Tab | None, hold: str) -> Json:
        names = words.task_controls(self.user, task, tab)
        here = self.here if self.here and self.here.project_id == task.project_id else None
        placed = controls.Placed(task, tab, hold, here, self.questions.get(task.pk), self.recipes.get(task.project_id))
        placed = replace(placed, work=self.works.get(task.pk), withheld=task.pk in self.withheld)
        return {
            **offer(controls.TASK_CONTROLS, self.actor, placed, task.pk),
            "controls": names,
            "moves": words.moves(task) if names else [],
            "next_lane": words.step(task, forward=True),
            "previous_lane": words.step(task, forward=False),
        }


_AS_STORED = (
    *("title", "detail", "lane", "stored_lane", "priority", "rank"),
    *("version", "imported", "archived", "created_at", "updated_at"),
)


def _texts(questions: Sequence[Question]) -> Iterator[str]:
    return (text for question in questions for text in (question.text, *question.options))


def _message(user: User, message: Message | None) -> Json | None:
    return dict(MessageSerializer(message, context={"user": user}).data) if message else None
