from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from approvals_app.push import actions, jobs, web_push
from approvals_app.push.models import Destination
from approvals_app.push.queries import destination_for, destinations_for, status_words
from maiterm.common.errors import Forbidden
from maiterm.core.api.authentication import only_answers
from maiterm.core.api.base import ApiView, Input, PageQuery, Serializer, page_of
from maiterm.core.models import Token
from maiterm.core.periodic import enqueue_on_commit

_URL_LENGTH = 2000


class DestinationSerializer(Serializer):
    id = serializers.IntegerField()
    kind = serializers.ChoiceField(Destination.Kind.choices)
    name = serializers.CharField()
    token = serializers.IntegerField(source="token_id", allow_null=True, help_text="The id of the device's token.")
    sent_at = serializers.DateTimeField(allow_null=True)
    failure = serializers.CharField(help_text="Why the last attempt failed; or empty.")
    status = serializers.SerializerMethodField(help_text="How sending goes, in a sentence.")

    def get_status(self, destination: Destination) -> str:
        return status_words(destination)


class PushKeySerializer(Serializer):
    key = serializers.CharField(help_text="The `applicationServerKey` to subscribe with, in base64url.")


class SubscriptionKeys(Input):
    p256dh = serializers.CharField(max_length=100)
    auth = serializers.CharField(max_length=100)


class SubscriptionInput(Input):
    endpoint = serializers.CharField(max_length=_URL_LENGTH)
    keys = SubscriptionKeys()


class AppriseInput(Input):
    url = serializers.CharField(max_length=_URL_LENGTH, help_text="An Apprise URL. It is never shown again.")
    name = serializers.CharField(max_length=100, required=False, allow_blank=True, help_text="What to list it as.")


class DestinationView(ApiView):
    def one(self, destination_id: int) -> Destination:
        destination = destination_for(self.user, destination_id)
        if self.answerer and destination.token_id != self.answerer.pk:
            raise only_answers()
        return destination

    def reply(self, destination: Destination, status: int = 200) -> Response:
        return Response(DestinationSerializer(destination_for(self.user, destination.pk)).data, status)


class PushKey(ApiView):
    for_answerers = ("GET",)

    @extend_schema(responses=PushKeySerializer)
    def get(self, request: Request) -> Response:
        """This installation's public key for Web Push. It is made on first use."""
        return Response({"key": web_push.signing_key().public})


class Subscription(DestinationView):
    for_answerers = ("PUT",)

    @extend_schema(request=SubscriptionInput, responses=DestinationSerializer)
    def put(self, request: Request) -> Response:
        """Set the Web Push subscription of the device whose token you send. It lasts as long as that token."""
        if not isinstance(request.auth, Token):
            raise Forbidden("needs_token", "A subscription belongs to a device. Pair it, and send its token.")
        return self.reply(actions.subscribe(token=request.auth, **self.body(SubscriptionInput)))


class Destinations(DestinationView):
    for_answerers = ("GET",)

    @extend_schema(parameters=[PageQuery], responses=page_of(DestinationSerializer))
    def get(self, request: Request) -> Response:
        """Where your notifications go."""
        rows = destinations_for(self.user).filter(**{"token": self.answerer} if self.answerer else {})
        return self.page(rows, lambda page: DestinationSerializer(page, many=True).data)

    @extend_schema(request=AppriseInput, responses={201: DestinationSerializer})
    def post(self, request: Request) -> Response:
        """Have your notifications sent to an Apprise URL as well."""
        return self.reply(actions.add_url(user=self.user, **self.body(AppriseInput)), 201)


class OneDestination(DestinationView):
    for_answerers = ("DELETE",)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        """Send nothing more there."""
        actions.remove_destination(actor=self.actor, destination=self.one(id))
        return Response(status=204)


class TryDestination(DestinationView):
    for_answerers = ("POST",)

    @extend_schema(request=None, responses={202: DestinationSerializer})
    def post(self, request: Request, id: int) -> Response:
        """Queue a test notification. The destination's `status` then says how it went."""
        destination = self.one(id)
        actions.queue_test(actor=self.actor, destination=destination)
        enqueue_on_commit(jobs.send_due, destination.pk)
        return self.reply(destination, 202)
