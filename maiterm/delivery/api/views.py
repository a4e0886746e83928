from collections.abc import Callable

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from maiterm.core.api.base import ApiView, Id, PageQuery, page_of
from maiterm.delivery import queries
from maiterm.delivery.actions import outbox, snags
from maiterm.delivery.api.serializers import MessageSerializer
from maiterm.delivery.models import Message

VERBS: dict[str, Callable[..., object]] = {
    "resend": outbox.resend_message,
    "submit": outbox.submit_message,
    "cancel": outbox.withdraw_message,
    "dismiss": outbox.dismiss_card,
}


class MessageQuery(PageQuery):
    tab = Id(required=False)
    state = serializers.ChoiceField(Message.State.choices, required=False)


class Messages(ApiView):
    @extend_schema(operation_id="messages_list", parameters=[MessageQuery], responses=page_of(MessageSerializer))
    def get(self, request: Request) -> Response:
        """The outbox, newest first."""
        query = self.query(MessageQuery)
        messages = queries.messages_for(self.user).filter(
            **{key: query[key] for key in ("tab", "state") if key in query}
        )
        context = {"user": self.user}
        return self.page(
            messages, lambda page: MessageSerializer(page, many=True, context=context).data, ordering="-id"
        )


class OneMessage(ApiView):
    @extend_schema(responses=MessageSerializer)
    def get(self, request: Request, id: int) -> Response:
        """One message, and whether its agent has it."""
        return Response(MessageSerializer(queries.message_for(self.user, id), context={"user": self.user}).data)


class MessageVerb(ApiView):
    verb = ""

    @extend_schema(request=None, responses=MessageSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Type a lapsed message again, submit one that is left in the box, cancel one, or dismiss its alert."""
        message = queries.message_for(self.user, id)
        VERBS[self.verb](actor=self.actor, message=message)
        return Response(MessageSerializer(queries.current(message), context={"user": self.user}).data)


class RetrySnag(ApiView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, id: int) -> Response:
        """Have the next sweep try a row that it set aside."""
        snags.retry_snag(actor=self.actor, snag=queries.snag_for(self.user, id))
        return Response(status=204)
