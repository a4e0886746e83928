from collections.abc import Callable

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from approvals_app.permissions import actions
from approvals_app.permissions.api.serializers import AllowInput, DenyInput, ReplyInput
from approvals_app.permissions.queries import request_for
from maiterm.core.api.base import ApiView, Serializer
from maiterm.steering.api.serializers import SaidSerializer


class _Verdict(ApiView):
    repeatable = True  # a digest is good for one answer

    def give(self, action: Callable[..., str], request_id: int, shape: type[Serializer]) -> Response:
        told = action(actor=self.actor, request=request_for(self.user, request_id), **self.body(shape))
        return Response({"message": None, "told": told})


class Allow(_Verdict):
    @extend_schema(request=AllowInput, responses=SaidSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Allow that one call, or approve that plan."""
        return self.give(actions.allow, id, AllowInput)


class Deny(_Verdict):
    @extend_schema(request=DenyInput, responses=SaidSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Deny it."""
        return self.give(actions.deny, id, DenyInput)


class Answer(_Verdict):
    for_answerers = ("POST",)

    @extend_schema(request=ReplyInput, responses=SaidSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Answer the question that its card shows."""
        return self.give(actions.answer, id, ReplyInput)
