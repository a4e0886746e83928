from rest_framework import serializers

from maiterm.core.api.base import Input, Serializer, Text
from maiterm.core.api.controls import ActionSerializer
from maiterm.delivery.api.serializers import MessageSerializer


class SayInput(Input):
    text = Text()


class KeyInput(Input):
    key = Text(max_length=20, help_text="One character, or tmux's name for a key, such as Enter or Down.")
    digest = serializers.CharField(max_length=64, help_text="Of the screen that you saw.")


class SaidSerializer(Serializer):
    message = MessageSerializer(allow_null=True)
    told = serializers.CharField(help_text="What has reached the agent.")


class TurnSerializer(Serializer):
    prompt = serializers.CharField(allow_blank=True)
    reply = serializers.CharField(allow_blank=True)
    at = serializers.DateTimeField(allow_null=True)


class ContextSerializer(Serializer):
    tokens = serializers.IntegerField()
    window = serializers.IntegerField(allow_null=True, help_text="How many fit, if the runtime says.")
    words = serializers.CharField()


class UnsaidSerializer(Serializer):
    waiting = MessageSerializer(many=True, help_text="What you have said that the agent is not known to have.")


class ConversationSerializer(UnsaidSerializer):
    turns = TurnSerializer(many=True, help_text="Oldest first.")
    shortened = serializers.BooleanField(help_text="Earlier ones are left out.")
    context = ContextSerializer(allow_null=True)  # type: ignore[assignment]


class ScreenSerializer(Serializer):
    text = serializers.CharField(allow_blank=True)
    digest = serializers.CharField()
    actions = ActionSerializer(many=True, help_text="Keys, if it shows a dialog or a draft.")
