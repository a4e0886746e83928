from collections.abc import Callable

from django.contrib import admin
from django.http import HttpResponse
from django.urls import URLPattern, include, path
from django.views.decorators.http import require_safe
from django.views.generic import RedirectView, TemplateView

from maiterm.console.pages import board, decisions, home, preferences, review, shifts, tab, weave


def _page(route: str, view: Callable[..., HttpResponse], name: str) -> URLPattern:
    return path(route, admin.site.admin_view(require_safe(view)), name=name)


pages = [
    _page("bar/", TemplateView.as_view(template_name="admin/base_site.html"), "bar"),  # what a static page refetches
    _page("", home.home, "index"),
    _page("board/", board.board, "board"),
    _page("decisions/", decisions.decisions, "decisions"),
    _page("weave/", weave.weave, "weave"),
    _page("shifts/", shifts.shifts, "shifts"),
    _page("shifts/<int:id>/", shifts.shift, "shift"),
    _page("tabs/<int:id>/", tab.tab, "tab"),
    _page("tasks/<int:id>/diff/", review.diff, "diff"),
    _page("preferences/", preferences.preferences, "preferences"),
]

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("", include("maiterm.console.phone.urls")),
    # Ours come first, in the admin's own namespace: Home takes the place of its index.
    path("admin/", ([*pages, *admin.site.get_urls()], "admin", admin.site.name)),
]
