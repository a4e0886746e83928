"""Cursor pages of a list that is merged from several tables."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.core import signing
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from maiterm.common.errors import Invalid
from maiterm.core.api.base import ApiView, PageQuery, Serializer

Row = TypeVar("Row")
Place = list[Any]

_SALT = "approvals_app.paging"


def page(view: ApiView, rows: list[Row], shape: type[Serializer], place: Callable[[Row], Place]) -> Response:
    """`place` orders the rows. The cursor holds the last one's, so answering an item skips no other."""
    query = view.query(PageQuery)
    after = _read(query["cursor"], view) if "cursor" in query else []
    rest, limit = sorted((row for row in rows if place(row) > after), key=place), query.get("limit", 100)
    following = None
    if len(rest) > limit:
        cursor = signing.dumps(place(rest[limit - 1]), salt=_SALT + view.request.path)
        following = replace_query_param(view.request.build_absolute_uri(), "cursor", cursor)
    return Response({"results": shape(rest[:limit], many=True, context={"user": view.user}).data, "next": following})


def _read(cursor: str, view: ApiView) -> Place:
    try:
        return list(signing.loads(cursor, salt=_SALT + view.request.path))
    except signing.BadSignature:
        raise Invalid("invalid", "That cursor is not one of ours. Follow `next` as it was given.") from None
