from collections.abc import Callable

from django.contrib import admin
from django.http import HttpResponse
from django.urls import URLPattern, path
from django.views.decorators.http import require_safe
from django.views.generic import RedirectView

from maiterm.console.pages import preferences


def _page(route: str, view: Callable[..., HttpResponse], name: str) -> URLPattern:
    return path(route, admin.site.admin_view(require_safe(view)), name=name)


pages = [
    _page("preferences/", preferences.preferences, "preferences"),
]

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    # Ours come first, in the admin's own namespace: Home takes the place of its index.
    path("admin/", ([*pages, *admin.site.get_urls()], "admin", admin.site.name)),
]
