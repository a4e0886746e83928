import json
from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html_join

from maiterm.common.errors import Refused
from maiterm.core.access import visible_projects
from maiterm.core.admin.audit import SUBJECTS, Subject
from maiterm.core.admin.base import ProjectFilter, ScopedAdmin, actor_of, user_of
from maiterm.core.controls import Control
from maiterm.core.models import Change, Tab
from tasks_app import controls, lanes, words
from tasks_app.actions import crossing, human
from tasks_app.actions.deleting import delete_task
from tasks_app.api.serializers import Was
from tasks_app.lanes import Lane
from tasks_app.models import Note, Task
from tasks_app.queries import history
from tasks_app.queries.board import matching, searched
from tasks_app.queries.graph import blockers_of
from tasks_app.queries.rows import questions_on, tasks_for
from tasks_app.queries.titles import with_titles


def _entry_lines(change: Change) -> list[str]:
    return [f"#{change.object_id} {change.data.get('title', '')}", *history.entries([change])[0]["words"]]


SUBJECTS["task"] = Subject(_entry_lines, lambda search: Task.objects.filter(matching(search)).values("pk"))


class TaskForm(forms.ModelForm[Task]):
    """It writes nothing to the row: it only gathers an action's arguments."""

    job = forms.CharField(label="Workstream", required=False)
    heading = forms.CharField(label="Title", widget=forms.TextInput({"class": "vLargeTextField"}))
    description = forms.CharField(required=False, strip=False, widget=forms.Textarea({"class": "vLargeTextField"}))
    shown_lane = forms.ChoiceField(label="Lane", choices=Lane.choices)
    urgency = forms.TypedChoiceField(
        label="Priority",
        required=False,
        coerce=int,
        empty_value=None,
        choices=[("", "None"), *((number, f"P{number}") for number in lanes.PRIORITIES)],
    )
    assignee = forms.TypedChoiceField(required=False, coerce=int, empty_value=None)
    note = forms.CharField(label="Add a note", required=False, widget=forms.TextInput({"class": "vLargeTextField"}))
    seen = forms.JSONField(widget=forms.HiddenInput, required=False)

    # The name that the actions have for each field.
    ARGUMENTS = {
        "heading": "title",
        "description": "detail",
        "job": "workstream",
        "shown_lane": "lane",
        "urgency": "priority",
        "assignee": "tab",
        "note": "note",
    }

    class Meta:
        model = Task
        fields = ["project"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        task = self.instance
        self.was: dict[str, Any] = {}
        if task.pk is None:
            self._offer("shown_lane", [(lane, lanes.LABELS[lane]) for lane in lanes.STARTING])
            return
        tabs = task.project.tabs.filter(Q(state__in=Tab.PRESENT) | Q(pk=task.tab_id))
        self._offer("assignee", [("", "Unclaimed"), *tabs.values_list("pk", "name")])
        # What was edited is judged against what the page showed, not against the row as it is by now.
        self.was = crossing.values_of(task) | {"question": None} | self._seen()
        self.initial = {name: self.was.get(field) for name, field in self.ARGUMENTS.items()} | {"seen": self.was}

    def changed_fields_as_seen(self) -> dict[str, Any]:
        edited = self.arguments().keys() - {"note"}
        question = {"question": self.was["question"]} if "lane" in edited and self.was["question"] else {}
        return {field: self.was[field] for field in edited} | question

    def has_now_seen(self, refusal: Refused) -> str:
        """The `seen` with which a second Save goes through."""
        changed: Any = refusal.details.get("changed", {})
        told = {field: now for field, (_, now) in changed.items()}
        return json.dumps(self.was | told | {"question": refusal.details.get("question")})

    def _seen(self) -> dict[str, Any]:
        try:
            seen = Was(data=self.fields["seen"].to_python(self.data.get("seen")))
        except (KeyError, forms.ValidationError):
            return {}
        return dict(seen.validated_data) if seen.is_valid() else {}

    def arguments(self) -> dict[str, Any]:
        given = {self.ARGUMENTS[name]: self.cleaned_data[name] for name in self.changed_data if name in self.ARGUMENTS}
        if "detail" in given:
            given["detail"] = given["detail"].replace("\r\n", "\n")  # a browser's line ends
        return {field: value for field, value in given.items() if not crossing.same(value, self.was.get(field))}

    def _offer(self, name: str, choices: list[Any]) -> None:
        if isinstance(field := self.fields.get(name), forms.ChoiceField):
            field.choices = choices

    def _post_clean(self) -> None:
        """The action checks the rules."""


@admin.register(Task)
class TaskAdmin(ScopedAdmin[Task]):
    editable = addable = True
    form = TaskForm
    list_display = [
        "id",
        "title",
        "lane",
        "priority",
        "workstream",
        "tab",
        "project",
        "asking",
        "imported",
        "updated_at",
    ]
    list_display_links = ["id", "title"]
    list_filter = [("project", ProjectFilter), "lane", "asking", "imported"]
    list_select_related = ["project", "workstream", "tab"]
    search_fields = ["title", "detail", "workstream__name"]
    ordering = ["-pk"]
    actions = ["park", "unassign", "drop", "delete"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Task]:
        return tasks_for(user_of(request))

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Task], search_term: str) -> Any:
        if not search_term:
            return queryset, False
        found = searched(queryset, search_term, by_workstream=True)
        return found.select_related(*self.list_select_related).order_by(*queryset.query.order_by), False

    def get_fields(self, request: HttpRequest, obj: Task | None = None) -> Any:
        if obj is None:
            return ["project", "heading", "description", "job", "shown_lane", "urgency"]
        if not self.has_change_permission(request, obj):
            return ["project", "title", "detail", "workstream", "lane", "priority", "tab", "waits_on", "log"]
        return ["project", *list(TaskForm.ARGUMENTS)[:-1], "waits_on", "log", "note", "seen"]

    def get_readonly_fields(self, request: HttpRequest, obj: Task | None = None) -> Any:
        return ["project", "waits_on", "log"] if obj else []

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        return super().formfield_for_foreignkey(db_field, request, queryset=visible_projects(user_of(request)))

    def waits_on(self, task: Task) -> str:
        return words.hold(blockers_of([task.pk]).get(task.pk, [])) or "Nothing"

    def log(self, task: Task) -> str:
        notes = (
            (note.author, note.by, note.text if note.by == Note.By.HUMAN else with_titles(task.project_id, note.text))
            for note in task.notes.order_by("pk")
        )
        return format_html_join("", "<p><b>{}</b> ({}): {}</p>", notes) or "No notes"

    def save_model(self, request: HttpRequest, obj: Task, form: Any, change: bool) -> None:
        actor, given = actor_of(request), form.cleaned_data
        if change:
            self._edit(request, obj, form)
        else:
            obj.pk = human.add_task(actor=actor, project_id=given["project"].pk, **form.arguments()).task.pk
        obj.title = given["heading"]

    def _edit(self, request: HttpRequest, task: Task, form: TaskForm) -> None:
        try:
            human.edit_task(actor=actor_of(request), task=task, was=form.changed_fields_as_seen(), **form.arguments())
        except Refused as refusal:
            if refusal.code not in ("changed", "open_question"):
                raise
            posted: Any = request.POST.copy()
            posted["seen"], request.POST = form.has_now_seen(refusal), posted
            raise Refused(refusal.code, f"{refusal.message}\nSave again to go ahead with your edit.") from None

    @admin.action(permissions=["operate"], description=controls.PARK.label)
    def park(self, request: HttpRequest, rows: QuerySet[Task]) -> HttpResponse | None:
        return self._each(request, rows, controls.PARK, human.park_task)

    @admin.action(permissions=["operate"], description=controls.UNASSIGN.label)
    def unassign(self, request: HttpRequest, rows: QuerySet[Task]) -> HttpResponse | None:
        return self._each(request, rows, controls.UNASSIGN, partial(human.edit_task, tab=None))

    @admin.action(permissions=["operate"], description=controls.DROP.label)
    def drop(self, request: HttpRequest, rows: QuerySet[Task]) -> HttpResponse | None:
        return self._each(request, rows, controls.DROP, partial(human.edit_task, lane=Lane.DROPPED))

    @admin.action(permissions=["operate"], description=controls.DELETE.label)
    def delete(self, request: HttpRequest, rows: QuerySet[Task]) -> HttpResponse | None:
        return self._each(request, rows, controls.DELETE, delete_task)

    def _each(
        self, request: HttpRequest, rows: QuerySet[Task], control: Control[controls.Placed], act: Callable[..., object]
    ) -> HttpResponse | None:
        questions = questions_on([task.pk for task in rows if task.asking])
        return self.carry_out(
            request,
            rows,
            control,
            lambda task: act(actor=actor_of(request), task=task),
            lambda task: controls.Placed(task, question=questions.get(task.pk)),
        )
