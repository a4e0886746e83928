from typing import Any

from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from followups_app import controls
from followups_app.actions import webhooks
from followups_app.models import Webhook, WebhookDelivery
from followups_app.queries import named, words
from maiterm.common.errors import Refused
from maiterm.core.actors import Actor
from maiterm.core.api.base import ApiView, Input, PageQuery, Serializer, Text, page_of
from maiterm.core.api.controls import OfferingModel
from maiterm.core.controls import Offer, offer
from maiterm.core.queries.projects import project_for


class WokenSerializer(Serializer):
    follow_up = serializers.IntegerField()
    tab = serializers.IntegerField()
    tab_name = serializers.CharField()


class DeliverySerializer(Serializer):
    id = serializers.IntegerField()
    received_at = serializers.DateTimeField()
    scheme = serializers.CharField(help_text="bearer, github or standard.")
    delivery_id = serializers.CharField(help_text="The sender's own, if it gave one.")
    repeated = serializers.BooleanField()
    size = serializers.IntegerField(help_text="Of its body, in bytes.")
    woke = WokenSerializer(many=True)
    summary = serializers.SerializerMethodField()

    def get_summary(self, delivery: WebhookDelivery) -> str:
        return words.delivery_summary(delivery)


class WebhookSerializer(OfferingModel):
    id = serializers.IntegerField()
    project = serializers.IntegerField(source="project_id")
    name = serializers.CharField()
    url = serializers.SerializerMethodField()
    created_at = serializers.DateTimeField()
    last_delivery = DeliverySerializer(source="deliveries.last", allow_null=True)

    def get_url(self, webhook: Webhook) -> str:
        return named.address_of(webhook, self.context["request"])

    def offer(self, actor: Actor, row: Webhook) -> Offer:
        return offer([controls.ROTATE_WEBHOOK, controls.REMOVE_WEBHOOK], actor, row, row.pk)


class WebhookWithSecretSerializer(WebhookSerializer):
    secret = serializers.CharField(help_text="It is not shown again.")


class NewWebhook(Input):
    name = Text()


class _View(ApiView):
    replies_with_secret = True

    def render(self, found: object, shape: type[Serializer] = WebhookSerializer, *, many: bool = False) -> Any:
        return shape(found, many=many, context={"user": self.user, "request": self.request}).data

    def webhook(self, webhook_id: int) -> Webhook:
        return named.with_id(named.webhooks_for(self.user), webhook_id)


class Webhooks(_View):
    @extend_schema(parameters=[PageQuery], responses=page_of(WebhookSerializer))
    def get(self, request: Request, id: int) -> Response:
        """A project's webhooks."""
        return self.page(project_for(self.user, id).webhooks.all(), lambda page: self.render(page, many=True))

    @extend_schema(request=NewWebhook, responses={201: WebhookWithSecretSerializer})
    def post(self, request: Request, id: int) -> Response:
        """Add a webhook."""
        added = webhooks.add_webhook(actor=self.actor, project=project_for(self.user, id), **self.body(NewWebhook))
        return Response(self.render(added, WebhookWithSecretSerializer), 201)


class OneWebhook(_View):
    replies_with_secret = False

    @extend_schema(responses=WebhookSerializer)
    def get(self, request: Request, id: int) -> Response:
        """One webhook."""
        return Response(self.render(self.webhook(id)))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        """Remove it. Each follow-up that waits on it comes due, and says so."""
        webhooks.remove_webhook(actor=self.actor, webhook=self.webhook(id))
        return Response(status=204)


class Rotate(_View):
    @extend_schema(request=None, responses=WebhookWithSecretSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Give it a new secret. The old one stops working at once."""
        rotated = webhooks.rotate_webhook(actor=self.actor, webhook=self.webhook(id))
        return Response(self.render(rotated, WebhookWithSecretSerializer))


class Deliveries(_View):
    @extend_schema(parameters=[PageQuery], responses=page_of(DeliverySerializer))
    def get(self, request: Request, id: int) -> Response:
        """The requests of the last 7 days that proved its secret, newest first."""
        found = self.webhook(id).deliveries.all()
        return self.page(found, lambda page: self.render(page, DeliverySerializer, many=True), ordering="-id")


@csrf_exempt
@require_POST
def receive(request: HttpRequest, key: str) -> JsonResponse:
    """The public end. It is outside the API: no token or session counts here, and a proxy can expose it alone."""
    try:
        delivery = webhooks.receive(key=key, headers=request.headers, body=request.body)
    except Refused as refusal:
        return JsonResponse({"code": refusal.code, "message": refusal.message}, status=refusal.http_status)
    return JsonResponse({"woke": len(delivery.woke), "repeated": delivery.repeated})
