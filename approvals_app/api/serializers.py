from typing import Any

from rest_framework import serializers

from approvals_app.kinds import KINDS
from approvals_app.models import ScriptApproval
from approvals_app.queries.decisions import Decision
from approvals_app.queries.scripts import approval_controls, approval_offer
from maiterm.core.actors import Actor
from maiterm.core.api.base import Id, Input, PageQuery, Serializer, Text
from maiterm.core.api.controls import Offering, OfferingModel, PartSerializer
from maiterm.core.controls import Offer
from maiterm.delivery.api.serializers import MessageSerializer
from tasks_app.api.serializers import QuestionSerializer


class ScriptCardSerializer(Offering):
    id = serializers.IntegerField()
    digest = serializers.CharField(help_text="Send it back with the answer.")
    title = serializers.CharField()
    name = serializers.CharField()
    schedule = serializers.CharField()
    script = serializers.CharField(help_text="Exactly as it will run. Show all of it.")
    folder = serializers.CharField()
    host_name = serializers.CharField()
    timeout_seconds = serializers.IntegerField()
    lines = serializers.IntegerField()
    characters = serializers.IntegerField()
    footer = serializers.CharField(help_text="The folder, the time limit and the counts, in one line.")
    prompt = serializers.CharField(help_text="The message that will wake the agent.")
    also = serializers.CharField(help_text="A sentence on any other follow-ups that wait on this answer.")
    project = serializers.IntegerField()
    project_name = serializers.CharField()
    tab = serializers.IntegerField()
    tab_name = serializers.CharField()
    tabs = serializers.ListField(child=serializers.IntegerField(), help_text="Every tab that waits on it.")
    at = serializers.DateTimeField()
    controls = serializers.ListField(child=serializers.CharField(), help_text="Of allow and decline.")
    parts = PartSerializer(many=True)


class ScriptApprovalSerializer(OfferingModel):
    id = serializers.IntegerField()
    state = serializers.ChoiceField(ScriptApproval.State.choices)
    script = serializers.CharField()
    folder = serializers.CharField()
    host = serializers.IntegerField(source="host_id")
    host_name = serializers.CharField(source="host.name")
    answered_by = serializers.CharField()
    answered_at = serializers.DateTimeField(allow_null=True)
    controls = serializers.SerializerMethodField()

    def offer(self, actor: Actor, approval: ScriptApproval) -> Offer:
        return approval_offer(actor, approval)

    def get_controls(self, approval: ScriptApproval) -> list[str]:
        return approval_controls(self.context["user"], approval)


class HandOffCardSerializer(Serializer):
    task = serializers.IntegerField()
    task_title = serializers.CharField()
    from_tab_name = serializers.CharField()


class DecisionSerializer(Offering):
    """Any kind can be drawn from `title`, `text`, `parts` and `actions`. Its own field says more."""

    kind = serializers.CharField(help_text="More kinds may be added.")
    id = serializers.IntegerField(help_text="Each kind counts its own.")
    at = serializers.DateTimeField()
    project = serializers.IntegerField()
    project_name = serializers.CharField()
    tab = serializers.IntegerField(allow_null=True)
    tab_name = serializers.CharField(allow_null=True)
    title = serializers.CharField()
    text = serializers.CharField()
    task = serializers.IntegerField(allow_null=True)
    task_title = serializers.CharField(allow_null=True)
    icon = serializers.CharField()
    tone = serializers.CharField()
    parts = PartSerializer(many=True, help_text="The card's body, below its text.")
    digest = serializers.CharField(allow_blank=True, help_text="Changes when the card comes to ask something else.")
    controls = serializers.ListField(child=serializers.CharField())
    question = QuestionSerializer(allow_null=True)
    script = ScriptCardSerializer(allow_null=True)
    hand_off = HandOffCardSerializer(allow_null=True)
    message = MessageSerializer(allow_null=True)

    def get_fields(self) -> dict[str, Any]:
        own = {kind.name: kind.body(read_only=True, allow_null=True) for kind in KINDS.values() if kind.body}
        return super().get_fields() | own

    def to_representation(self, decision: Decision) -> dict[str, Any]:
        shape = KINDS[decision.kind].body
        return super().to_representation(decision) | ({decision.kind: shape(decision.body).data} if shape else {})


class AnsweredSerializer(Serializer):
    id = serializers.IntegerField(help_text="Of the question.")
    task = serializers.IntegerField()
    task_title = serializers.CharField()
    question = serializers.CharField()
    answer = serializers.CharField()
    answered_at = serializers.DateTimeField()
    tab = serializers.IntegerField(allow_null=True)
    tab_name = serializers.CharField(allow_null=True)
    received = serializers.BooleanField()
    progress = serializers.CharField(help_text="Whether the agent has it, in a sentence.")


class OnTabQuery(PageQuery):
    tab = Id(required=False)


class DecisionQuery(OnTabQuery):
    project = Id(required=False)


class ScriptAnswer(Input):
    digest = Text(help_text="From the card that was shown.")
