from rest_framework import serializers

from maiterm.core.actors import Actor
from maiterm.core.api.controls import OfferingModel
from maiterm.core.controls import Offer
from maiterm.delivery import queries
from maiterm.delivery.controls import message_offer
from maiterm.delivery.models import Message


class MessageSerializer(OfferingModel):
    id = serializers.IntegerField()
    tab = serializers.IntegerField(source="tab_id")
    kind = serializers.CharField()
    text = serializers.CharField()
    state = serializers.ChoiceField(Message.State.choices)
    hold = serializers.CharField(help_text="The host's last reason for not typing it, as a code; or empty.")
    in_box = serializers.BooleanField(help_text="The agent's input box holds its text or its start, and no more.")
    held_by = serializers.SerializerMethodField()
    progress = serializers.SerializerMethodField(help_text="Whether the agent has it, in a sentence.")
    due_at = serializers.DateTimeField()
    delivered_at = serializers.DateTimeField(allow_null=True)
    controls = serializers.SerializerMethodField()

    def offer(self, actor: Actor, message: Message) -> Offer:
        return message_offer(actor, message)

    def get_held_by(self, message: Message) -> str | None:
        return queries.held_by(message) or None

    def get_progress(self, message: Message) -> str:
        return queries.progress(message)

    def get_controls(self, message: Message) -> list[str]:
        return queries.message_controls(self.context["user"], message)
