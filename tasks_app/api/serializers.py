"""The shapes of requests, and for the schema the shapes of what `render` returns."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers as fields

from maiterm.common.text import parse_id
from maiterm.core.api.base import Id, Input, PageQuery, Serializer, Text
from maiterm.core.api.controls import ActionSerializer, Offering, PartSerializer
from maiterm.delivery.api.serializers import MessageSerializer
from tasks_app import lanes
from tasks_app.lanes import Lane
from tasks_app.queries import board, unattended


def _lane(**kwargs: Any) -> fields.ChoiceField:
    return fields.ChoiceField(Lane.choices, **kwargs)


def _words(help_text: str) -> fields.ListField:
    return fields.ListField(child=fields.CharField(), help_text=help_text)


class Labelled(Serializer):
    """DRF's fields have a `label` of their own, so one of that name is added here."""

    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | {"label": fields.CharField()}


class Placed(Serializer):
    id = fields.IntegerField()
    project = fields.IntegerField()
    project_name = fields.CharField()
    tab = fields.IntegerField(allow_null=True)
    tab_name = fields.CharField(allow_null=True)


class QuestionSerializer(Placed, Labelled, Offering):
    parts = PartSerializer(many=True)
    task = fields.IntegerField()
    task_title = fields.CharField()
    kind = fields.CharField(help_text="decision, action or external.")
    text = fields.CharField(help_text="Task ids in it are shown as titles, as they are in options and notes.")
    options = _words("Up to six.")
    recommended = fields.IntegerField(allow_null=True, help_text="An index into the options, from 0.")
    command = fields.CharField()
    confirm = fields.CharField(allow_null=True, help_text="The words on the button that answers with an empty body.")
    asked_at = fields.DateTimeField()
    controls = _words("Of answer and dismiss, those that you may use.")


class NoteSerializer(Serializer):
    by = fields.CharField(help_text="human, agent or imported. The server stamps it.")
    author = fields.CharField()
    text = fields.CharField()
    at = fields.DateTimeField()


class DependentSerializer(Serializer):
    id = fields.IntegerField()
    title = fields.CharField()
    lane = _lane()


class BlockerSerializer(DependentSerializer):
    lane = _lane(allow_null=True)
    state = fields.CharField(help_text="met, waiting, parked or gone.")
    tab_name = fields.CharField(allow_null=True, help_text="The archived tab that it is put away with.")
    words = fields.CharField()


class CommitSerializer(Serializer):
    sha = fields.CharField()
    subject = fields.CharField(allow_blank=True)


class WorkSerializer(Serializer):
    branch = fields.CharField(allow_blank=True)
    commits = CommitSerializer(many=True, help_text="The newest 200, newest first.")
    commit_count = fields.IntegerField()
    files = _words("The first 200 paths, uncommitted and untracked ones included.")
    file_count = fields.IntegerField()
    uncommitted = fields.IntegerField(help_text="Files.")
    added = fields.IntegerField(help_text="Lines.")
    removed = fields.IntegerField()
    stamp = fields.CharField(allow_blank=True, help_text="Differs when the diff may.")
    guess = fields.BooleanField(help_text="Another tab shared the checkout.")
    words = fields.CharField()
    readable = fields.BooleanField(help_text="Its diff can be asked for. That of an imported task cannot.")


class TaskSerializer(Placed, Offering):
    title = fields.CharField()
    detail = fields.CharField()
    lane = _lane(help_text="The lane that it shows in.")
    lane_label = fields.CharField()
    stored_lane = fields.CharField(help_text="The lane that it returns to once nothing holds it.")
    priority = fields.IntegerField(allow_null=True)
    rank = fields.IntegerField(help_text="Lists are ordered by this, then by id.")
    workstream = fields.CharField(allow_null=True)
    version = fields.IntegerField()
    imported = fields.BooleanField()
    archived = fields.BooleanField()
    stale = fields.BooleanField()
    held = fields.BooleanField()
    hold = fields.CharField(allow_null=True, help_text="What it waits on, in words.")
    blockers = BlockerSerializer(many=True)
    blocking = DependentSerializer(many=True)
    notes = NoteSerializer(many=True)
    work = WorkSerializer(allow_null=True)
    question = QuestionSerializer(allow_null=True)
    message = MessageSerializer(allow_null=True, help_text="The last Do it or answer.")
    controls = _words("The verbs that you may use now.")
    moves = _words("The lanes that you may move it to.")
    next_lane = fields.CharField(allow_null=True)
    previous_lane = fields.CharField(allow_null=True)
    created_at = fields.DateTimeField()
    updated_at = fields.DateTimeField()


class ToldSerializer(Serializer):
    task = TaskSerializer()
    message = MessageSerializer(allow_null=True)
    told = fields.CharField(help_text="What has reached the agent, or why nothing could.")
    remedy = ActionSerializer(allow_null=True, help_text="One request that gets it to an agent after all.")


class WorkstreamSerializer(Serializer):
    id = fields.IntegerField()
    name = fields.CharField()


class LaneLabelSerializer(Labelled):
    lane = _lane()


class LaneCountSerializer(LaneLabelSerializer):
    count = fields.IntegerField()


class WorkstreamCountSerializer(Serializer):
    name = fields.CharField(allow_null=True)
    project = fields.IntegerField()
    total = fields.IntegerField()
    lanes = fields.DictField(child=fields.IntegerField())


class TaskCountsSerializer(Serializer):
    total = fields.IntegerField()
    lanes = LaneCountSerializer(many=True)
    workstreams = WorkstreamCountSerializer(many=True)


class FixSerializer(Labelled):
    verb = fields.CharField()
    method = fields.CharField()
    path = fields.CharField(help_text="Under /api/v1/.")
    body = fields.DictField()


class UnattendedSerializer(Serializer):
    reason = fields.CharField(help_text=f"One of {', '.join(unattended.REASONS)}.")
    words = fields.CharField()
    task = TaskSerializer()
    fix = FixSerializer(allow_null=True)


class PanelGroupSerializer(Labelled):
    workstream = fields.CharField(allow_null=True)
    count = fields.IntegerField()
    tasks = TaskSerializer(many=True)


class PanelCountSerializer(Labelled):
    key = fields.CharField(help_text="unclaimed, parked, done or dropped.")
    count = fields.IntegerField()
    url = fields.CharField(help_text="The path that lists them.")


class ElsewhereSerializer(Serializer):
    count = fields.IntegerField()
    words = fields.CharField()


class PanelSerializer(Serializer):
    tab = fields.IntegerField()
    project = fields.IntegerField()
    groups = PanelGroupSerializer(many=True)
    more = fields.CharField(allow_null=True, help_text="The path that lists the rows that the groups leave out.")
    counts = PanelCountSerializer(many=True)
    elsewhere = ElsewhereSerializer()
    questions = QuestionSerializer(many=True)
    workstreams = _words("Every workstream of the project.")
    add_lanes = LaneLabelSerializer(many=True)
    controls = _words("`add`, if you may.")
    labels = fields.DictField(child=fields.CharField(), help_text="The words for each control.")


class InProject(Serializer):
    project = Id(required=False)


class TaskFilters(Serializer):
    lane = _lane(required=False, help_text="As shown.")
    workstream = Text(required=False, help_text="A name, or `No workstream`.")
    tab = Text(required=False, help_text="An id, or `none` for unclaimed tasks.")
    or_unclaimed = fields.BooleanField(required=False, help_text="With `tab`: unclaimed tasks too.")
    search = Text(required=False, help_text="Words of the title or detail, or an id.")
    view = fields.ChoiceField(list(board.VIEWS), required=False)

    def validate_tab(self, tab: str) -> int | str:
        if tab in ("", board.UNCLAIMED):
            return tab
        if (tab_id := parse_id(tab)) is None:
            raise fields.ValidationError("Give a tab's id, or `none`.")
        return tab_id


class ProjectTaskQuery(TaskFilters, PageQuery):
    here = Id(required=False, help_text="The tab for which the actions of unclaimed tasks claim them.")


class TaskQuery(InProject, ProjectTaskQuery):
    pass


class CountQuery(InProject, TaskFilters):
    pass


class QuestionQuery(InProject, PageQuery):
    tab = Id(required=False)


class Was(Input):
    title = Text(required=False)
    detail = Text(required=False, allow_null=True)
    priority = fields.IntegerField(required=False, allow_null=True)
    workstream = Text(required=False, allow_null=True)
    tab = Id(required=False, allow_null=True)
    lane = _lane(required=False, help_text="With this, a move that clears a question needs `question` too.")
    question = Id(required=False, allow_null=True)


class Versioned(Input):
    was = Was(required=False, help_text="What you saw. Refused with `changed` if any of these has changed since.")
    version = Id(required=False, help_text="Refused with `stale_version` if the task is no longer at this one.")


class Described(Input):
    detail = Text(required=False, allow_null=True)
    workstream = Text(required=False, allow_null=True, help_text="Made on its first mention.")
    tab = Id(required=False, allow_null=True)
    priority = fields.IntegerField(required=False, allow_null=True, min_value=0, max_value=lanes.PRIORITIES[-1])


class NewTask(Described):
    title = Text()
    lane = Text(required=False, help_text="todo (the default), active or backlog.")
    block_on = fields.ListField(child=Id(), required=False)


class TaskEdit(Described, Versioned):
    title = Text(required=False)
    lane = _lane(required=False)
    block_on = fields.ListField(child=Id(), required=False)
    unblock_from = fields.ListField(child=Id(), required=False)
    note = Text(required=False)


class NewNote(Input):
    text = Text()


class Start(Versioned):
    tab = Id(required=False, allow_null=True, help_text="Assign the task to this tab first.")
    whole = fields.BooleanField(required=False, help_text="For a new agent: with its notes and prerequisites too.")
    restart = fields.BooleanField(required=False, help_text="Start its agent again, if that has exited.")


class NewAgentOnTask(Input):
    recipe = Id()
    worktree = fields.BooleanField(required=False)
    was = Was(required=False)


@extend_schema_field({"oneOf": [{"type": "integer", "minimum": 0}, {"type": "string"}]})
class OptionField(fields.Field[int | str, Any, Any, Any]):
    def to_internal_value(self, data: Any) -> int | str:
        if isinstance(data, bool) or not isinstance(data, int | str):
            raise fields.ValidationError("Give an option's index from 0, or its text.")
        return data


class Answer(Input):
    text = Text(required=False, allow_null=True)
    option = OptionField(required=False, allow_null=True, help_text="An option's index from 0, or its text.")
    confirm = fields.BooleanField(required=False, help_text="Choose the question's `confirm`, beside any text.")
