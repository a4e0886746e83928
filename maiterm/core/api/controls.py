"""The fields by which a row says what can be done to it."""

from typing import Any

from rest_framework import serializers as fields

from maiterm.core.actors import Actor
from maiterm.core.api.base import Serializer
from maiterm.core.controls import Offer


class _Styled(Serializer):
    def get_fields(self) -> dict[str, Any]:
        """DRF's fields have a `label` and a `style` of their own, so those of that name are added here."""
        return super().get_fields() | {name: fields.CharField(allow_blank=True) for name in ("label", "style")}


class ActionSerializer(_Styled):
    name = fields.CharField()
    method = fields.CharField()
    path = fields.CharField(help_text="Under /api/v1/.")
    body = fields.DictField()
    asks = fields.CharField(allow_null=True, help_text="The field to add to the body, with what the human types.")
    optional = fields.BooleanField(help_text="That field may be left out.")
    confirm = fields.CharField(allow_null=True, help_text="What is lost. Ask before you send it.")
    done = fields.CharField(allow_null=True, help_text="What to say afterwards, unless the reply has `told`.")
    hint = fields.CharField(allow_null=True)


class UnavailableSerializer(_Styled):
    name = fields.CharField()
    why = fields.CharField()


class PartSerializer(_Styled):
    text = fields.CharField()


class Offering(Serializer):
    reference = fields.CharField(read_only=True, help_text="What commands call it, such as q7.")
    actions = ActionSerializer(many=True, read_only=True, help_text="What you can do to it now.")
    unavailable = UnavailableSerializer(many=True, read_only=True, help_text="What applies but is not yours to do.")


class OfferingModel(Offering):
    """For a model, which has none of those fields itself. Needs `user` in its context."""

    def offer(self, actor: Actor, row: Any) -> Offer:
        raise NotImplementedError

    def to_representation(self, row: Any) -> dict[str, Any]:
        return super().to_representation(row) | self.offer(Actor.human(self.context["user"]), row)
