"""What every REST view and serializer is built on. Views parse, call an action or a query, and render."""

import functools
import json
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.pagination import CursorPagination
from rest_framework.permissions import SAFE_METHODS
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from maiterm.common.errors import Invalid
from maiterm.common.limits import LARGEST_ID
from maiterm.core.actions.idempotency import once
from maiterm.core.actors import Actor
from maiterm.core.models import Token

M = TypeVar("M", bound=Model)
Serializer = serializers.Serializer[Any]


class Text(serializers.CharField):
    """Text exactly as it was sent. The action checks its length."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{"trim_whitespace": False, "allow_blank": True, **kwargs})


class Id(serializers.IntegerField):
    """A row's id. A larger number than a column holds would fail in the database."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(min_value=1, max_value=LARGEST_ID, **kwargs)


class Input(Serializer):
    """A request body. A misspelt field is refused, since ignoring it would lose the edit."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := sorted(set(data) - set(self.fields))):
            known = ", ".join(self.fields) or "none"
            raise serializers.ValidationError(dict.fromkeys(unknown, f"Unknown field. The fields are: {known}."))
        return super().to_internal_value(data)


class PageQuery(Serializer):
    """The query string of a list. Subclass it to add filters."""

    cursor = serializers.CharField(required=False, help_text="Taken from the previous page's `next`.")
    limit = serializers.IntegerField(required=False, min_value=1, max_value=500, help_text="100 by default.")


@functools.cache
def page_of(row: type[Serializer]) -> type[Serializer]:
    """The shape of a list of `row`, for the schema."""
    fields = {"results": row(many=True), "next": serializers.URLField(allow_null=True)}
    return type(f"{row.__name__.removesuffix('Serializer')}Page", (serializers.Serializer,), fields)


class _Pagination(CursorPagination):
    page_size = 100
    page_size_query_param = "limit"


class ApiView(APIView):
    replies_with_secret = False
    # For a write that is harmless to repeat, and that cannot run in the one transaction that a receipt needs.
    repeatable = False
    for_answerers: tuple[str, ...] = ()  # the methods open to a device that only answers questions

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        method, key = str(request.method).lower(), request.headers.get("Idempotency-Key")
        writes = request.method not in SAFE_METHODS and hasattr(self, method)
        if key and writes and request.user.is_authenticated and not self.repeatable:
            setattr(self, method, functools.partial(self._once, key, getattr(self, method)))

    def _once(self, key: str, handler: Callable[..., Response], request: Request, /, **kwargs: Any) -> Response:
        headers = {"Idempotent-Replayed": "true"}

        def write() -> tuple[int, Any]:
            headers.clear()
            response = handler(request, **kwargs)
            return response.status_code, json.loads(JSONRenderer().render(response.data) or "null")

        asked = json.dumps([request.method, request.get_full_path(), request.data], sort_keys=True)
        status, reply = once(user=self.user, key=key, request=asked, write=write, secret=self.replies_with_secret)
        return Response(reply, status, headers=headers)

    @property
    def user(self) -> User:
        assert isinstance(self.request.user, User)
        return self.request.user

    @property
    def actor(self) -> Actor:
        return Actor.human(self.user)

    @property
    def answerer(self) -> Token | None:
        """The caller's token, if it can only answer questions."""
        token = self.request.auth
        return token if isinstance(token, Token) and token.answers_only else None

    def body(self, shape: type[Serializer]) -> dict[str, Any]:
        return _validated(shape, self.request.data)

    def query(self, shape: type[Serializer]) -> dict[str, Any]:
        return _validated(shape, self.request.query_params.dict())

    def page(self, rows: QuerySet[M], render: Callable[[list[M]], Any], *, ordering: str = "id") -> Response:
        """One page of `rows`. `render` gets the whole page, so that it can load what it needs in a few queries."""
        self.query(PageQuery)
        pagination = _Pagination()
        pagination.ordering = ordering
        try:
            found = pagination.paginate_queryset(rows, self.request) or []
        except (NotFound, ValueError, TypeError, ValidationError):
            raise Invalid("invalid", "That cursor is not one of ours. Follow `next` as it was given.") from None
        return Response({"results": render(found), "next": pagination.get_next_link()})


def _validated(shape: type[Serializer], data: Any) -> dict[str, Any]:
    serializer = shape(data=data)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)
