"""The console's page for phones: a QR code to pair one, those that are paired, and where notifications go."""

from typing import Any
from urllib.parse import urlsplit

import segno
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_http_methods

from approvals_app.push.models import Destination
from approvals_app.push.queries import destinations_for, status_words
from maiterm.common.text import duration
from maiterm.core.admin.base import user_of
from maiterm.core.models import OneTimeCode
from maiterm.core.queries.tokens import digest
from maiterm.core.web.addresses import pairing_link

_SHOWN_CODE = "shown_pairing_code"


@require_http_methods(["GET", "HEAD", "POST"])
def pair(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    destinations = list(destinations_for(user))
    subscriptions = {each.token_id: status_words(each) for each in destinations}
    devices = user.tokens.filter(paired=True, revoked_at=None).order_by("pk")
    context = {
        "title": "Pair a phone",
        "public_url": settings.PUBLIC_URL,
        "devices": [(token, subscriptions.get(token.pk)) for token in devices],
        "urls": [(each, status_words(each)) for each in destinations if each.kind == Destination.Kind.APPRISE],
        "code": _new_code(request) if request.method == "POST" else None,
        "code_stays": "X-Refresh" in request.headers and _shown_code_works(request),
    }
    return render(request, "phone/pair.html", context)


def _new_code(request: HttpRequest) -> dict[str, Any]:
    answers_only = "answers_only" in request.POST
    link = pairing_link(user_of(request), host=request.get_host(), answers_only=answers_only)
    request.session[_SHOWN_CODE] = digest(urlsplit(link.url).fragment)
    # Dark on white in either theme, since not every camera reads the reverse.
    picture = segno.make(link.url, error="m").svg_data_uri(border=4, light="#fff", omitsize=True)
    return {"url": link.url, "picture": picture, "lifetime": duration(link.seconds), "answers_only": answers_only}


def _shown_code_works(request: HttpRequest) -> bool:
    """Only its digest is kept, so a refresh cannot draw the code again. It can only leave it up, or take it down."""
    shown = request.session.get(_SHOWN_CODE, "")
    return OneTimeCode.objects.filter(digest=shown, expires_at__gt=timezone.now()).exists()
