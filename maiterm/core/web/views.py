from django.contrib.auth import login
from django.db import Error
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.shortcuts import render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_safe

from maiterm import __version__
from maiterm.core.actions.tokens import redeem_code
from maiterm.core.models import OneTimeCode
from maiterm.core.queries.health import beat_state
from maiterm.core.web import throttle


@require_safe
@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        database, beat = "ok", beat_state()
    except Error:
        database, beat = "lost", "unknown"
    ok = database == "ok" and beat != "stopped"
    report = {"ok": ok, "version": __version__, "database": database, "beat": beat}
    return JsonResponse(report, status=200 if ok else 503)


@require_GET
@never_cache
def sign_in(request: HttpRequest, code: str) -> HttpResponse:
    throttle.check(request)
    if user := redeem_code(code=code, purpose=OneTimeCode.Purpose.SIGN_IN):
        login(request, user)
    elif not request.user.is_authenticated:
        throttle.note_failure(request)
        return render(request, "sign_in_failed.html", {"title": "This link no longer works"}, status=403)
    page = request.GET.get("next", "")
    return HttpResponseRedirect(page if url_has_allowed_host_and_scheme(page, allowed_hosts=None) else "/admin/")
