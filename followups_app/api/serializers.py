from rest_framework import serializers

from followups_app.models import FollowUp, ScriptRun
from followups_app.queries.follow_ups import STATES
from maiterm.core.api.base import Input, PageQuery, Serializer, Text
from maiterm.core.api.controls import Offering


class WatchScriptSerializer(Serializer):
    name = serializers.CharField()
    text = serializers.CharField()
    folder = serializers.CharField()
    schedule = serializers.CharField()
    last_check = serializers.CharField()
    summary = serializers.CharField(help_text="The line that its code is folded under.")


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
    controls = serializers.ListField(child=serializers.CharField(), help_text="Of send and remove.")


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
    prompt = Text()
    in_minutes = serializers.FloatField(help_text="1 to 10080.")
