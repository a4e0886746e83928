from rest_framework import serializers

from maiterm.core.api.base import Input, Serializer, Text


class PermissionSerializer(Serializer):
    tool = serializers.CharField()
    input = serializers.JSONField(allow_null=True, help_text="Null if it cannot be shown truthfully.")
    digest = serializers.CharField()


class AllowInput(Input):
    digest = Text(help_text="From the card that was shown.")


class DenyInput(AllowInput):
    text = Text(required=False, help_text="A reason, which the model reads.")


class ReplyInput(AllowInput):
    text = Text(help_text="An option's label, or your own words.")
