"""Every REST error is `{code, message}`."""

from typing import Any

from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework import exceptions
from rest_framework.response import Response
from rest_framework.views import exception_handler

from maiterm.common.text import printable
from maiterm.core.database import as_refusal

_CODES = {400: "invalid", 401: "unauthenticated", 403: "forbidden", 404: "not_found"}
_SIGNED_OUT = "You are not signed in, so nothing was done. Sign in again, or send a token from: maiterm token NAME"


def as_response(error: Exception, context: dict[str, Any]) -> Response | None:
    if refusal := as_refusal(error):
        said = {"code": refusal.code, "message": printable(refusal.message)}
        return Response(said | refusal.details, refusal.http_status)
    if isinstance(error, exceptions.NotAuthenticated):
        error.detail = exceptions.NotAuthenticated(_SIGNED_OUT).detail
    response = exception_handler(error, context)
    if response is not None:
        code = _CODES.get(response.status_code) or getattr(error, "default_code", "error")
        detail = error.detail if isinstance(error, exceptions.APIException) else response.data
        response.data = {"code": code, "message": printable(" ".join(_sentences(detail)))}
    return response


@csrf_exempt
def no_such_route(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"code": "not_found", "message": "There is no such route. See /api/v1/docs/."}, status=404)


def _sentences(detail: Any, place: str = "") -> list[str]:
    if isinstance(detail, dict):
        named = {key: "" if key in ("non_field_errors", "detail") else f"{key}: " for key in detail}
        return [sentence for key, inner in detail.items() for sentence in _sentences(inner, place + named[key])]
    if isinstance(detail, list):
        return [sentence for inner in detail for sentence in _sentences(inner, place)]
    return [f"{place}{detail}"]
