from rest_framework import serializers

from followups_app.models import FollowUp, ScriptRun
from followups_app.queries.follow_ups import STATES
from maiterm.core.api.base import Id, Input, PageQuery, Serializer, Text
from maiterm.core.api.controls import Offering


class WatchScriptSerializer(Serializer):
    name = serializers.CharField()
    text = serializers.CharField()
    folder = serializers.CharField()
    schedule = serializers.CharField()
    last_check = serializers.CharField()
    summary = serializers.CharField(help_text="The line that its code is folded under.")


class RepeatSerializer(Serializer):
    cron = serializers.CharField()
    zone = serializers.CharField()
    words = serializers.CharField()
    paused = serializers.BooleanField()
    next = serializers.ListField(child=serializers.DateTimeField(), help_text="Its next three times, unless paused.")
    summary = serializers.CharField(help_text="All of that, in words.")


class FollowUpSerializer(Offering):
    id = serializers.IntegerField()
    tab = serializers.IntegerField()
    state = serializers.ChoiceField(STATES)
    trigger = serializers.ChoiceField(FollowUp.Trigger.choices)
    waits_for = serializers.CharField(help_text="The words that lead its row.")
    prompt = serializers.CharField()
    by_human = serializers.BooleanField()
    added_by = serializers.CharField()
    created_at = serializers.DateTimeField()
    due_at = serializers.DateTimeField(allow_null=True, help_text="Its time or its deadline; or when it came due.")
    held_by = serializers.CharField(allow_null=True)
    outcome = serializers.CharField(allow_null=True)
    approval = serializers.IntegerField(allow_null=True, help_text="The script approval that it waits for.")
    script = WatchScriptSerializer(allow_null=True)
    repeat = RepeatSerializer(allow_null=True)
    run_of = serializers.IntegerField(allow_null=True, help_text="The repeat that it is one run of.")
    controls = serializers.ListField(child=serializers.CharField(), help_text="Of send, pause, resume and remove.")


class ScriptRunSerializer(Serializer):
    id = serializers.IntegerField()
    result = serializers.ChoiceField(ScriptRun.Result.choices, allow_blank=True, help_text="Empty until it ends.")
    exit_code = serializers.IntegerField(allow_null=True)
    detail = serializers.CharField()
    output = serializers.CharField()
    seconds = serializers.FloatField(allow_null=True)
    started_at = serializers.DateTimeField(allow_null=True)
    finished_at = serializers.DateTimeField(allow_null=True)


class FollowUpQuery(PageQuery):
    state = serializers.ChoiceField(STATES, required=False, help_text="By default, all but delivered and cancelled.")


class NewFollowUp(Input):
    """Give one trigger. Each is as in the createFollowUp tool."""

    prompt = Text()
    in_minutes = serializers.FloatField(required=False, help_text="1 to 10080.")
    at = Text(required=False)
    repeat = Text(required=False, help_text="A cron line, in the time zone of the tab's host.")
    condition = Text(required=False)
    webhook = Text(required=False)
    value = Text(required=False)
    script = Text(required=False, help_text="It is yours, so it runs with no card.")
    name = Text(required=False)
    every_seconds = serializers.IntegerField(required=False)
    timeout_seconds = serializers.IntegerField(required=False)
    service_ready = Text(required=False)
    service_stopped = Text(required=False)
    task_done = Id(required=False)
    task_ready = Id(required=False)
    deadline_minutes = serializers.FloatField(required=False, allow_null=True)


class FormOptionSerializer(Serializer):
    value = serializers.CharField()
    text = serializers.CharField()


class FormInputSerializer(Serializer):
    name = serializers.CharField(help_text="The field of a new follow-up.")
    caption = serializers.CharField()
    input = serializers.CharField(help_text="text, number, textarea or select.")
    preset = serializers.CharField()
    example = serializers.CharField()
    options = FormOptionSerializer(many=True)


class TriggerChoiceSerializer(Serializer):
    trigger = serializers.CharField()
    text = serializers.CharField()
    inputs = FormInputSerializer(many=True)
