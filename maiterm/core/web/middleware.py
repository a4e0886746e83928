from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin

from maiterm import __version__
from maiterm.common import limits
from maiterm.common.errors import Refused
from maiterm.common.protocol import VERSION_HEADER
from maiterm.core.database import as_refusal
from maiterm.core.web import throttle
from maiterm.core.web.addresses import console_url, is_console_host

# A script smuggled in by an agent could click Allow, so nothing inline runs and nothing comes from elsewhere.
CONTENT_SECURITY_POLICY = (
    "default-src 'self'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_ADMIN_SEARCHES = ("q", "term")  # each word adds a level to the query
_PAGES_WITH_COOKIES = ("/admin", "/sign-in/")


class PageGuard(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        """Keep cookies off the host names that an agent's dev server shares with us."""
        if request.path.startswith(_PAGES_WITH_COOKIES) and not is_console_host(request.get_host()):
            return HttpResponseRedirect(console_url(request.get_full_path(), host=request.get_host()))
        try:
            if request.method == "POST" and request.path == reverse(settings.LOGIN_URL):
                throttle.check(request)
            if request.path.startswith("/admin/"):
                for name in _ADMIN_SEARCHES:
                    limits.NAME.check("The search", request.GET.get(name, ""))
        except Refused as refusal:
            return self.process_exception(request, refusal)
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if refusal := as_refusal(error):
            return HttpResponse(refusal.message, status=refusal.http_status, content_type="text/plain; charset=utf-8")
        return None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        response.headers[VERSION_HEADER] = __version__
        return response
