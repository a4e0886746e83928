"""The phone page's own files. They are public and hold no data: the page gets that from the API, with its token."""

import json
from pathlib import Path

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.templatetags.static import static
from django.urls import reverse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from maiterm.core.web.middleware import CONTENT_SECURITY_POLICY

_SCRIPTS = Path(__file__).parents[1] / "static" / "phone" / "js"
_SHEETS = [
    *(f"console/css/{name}.css" for name in ("tokens", "base", "shell", "cards", "chat", "diff", "shift")),
    "phone/phone.css",
]
_BORROWED = [f"console/js/{name}.js" for name in ("chat", "diff", "guard", "patch", "stream", "toasts")]
_PICTURES = ["console/icons.svg", "console/logo.svg"]
_ICONS = [("round", 192, "any"), ("round", 512, "any"), ("full", 192, "maskable"), ("full", 512, "maskable")]


@require_safe
@cache_control(no_cache=True)
def page(request: HttpRequest) -> HttpResponse:
    response = render(request, "phone/page.html", {"sheets": map(static, _SHEETS), "modules": map(static, _modules())})
    # The token is in this page's storage, so the browser is told to refuse markup made from any string.
    response.headers["Content-Security-Policy"] = f"{CONTENT_SECURITY_POLICY}; require-trusted-types-for 'script'"
    return response


@require_safe
@cache_control(no_cache=True)
def worker(request: HttpRequest) -> HttpResponse:
    """Not a static file, since a worker controls only what is under its own path."""
    context = {
        "files": json.dumps([reverse("phone:page"), *map(static, [*_SHEETS, *_modules(), *_PICTURES])]),
        "icon": static("phone/icons/round-192.png"),
        "badge": static("phone/icons/badge-96.png"),
    }
    return render(request, "phone/worker.js", context, content_type="text/javascript")


@require_safe
@cache_control(no_cache=True)
def manifest(request: HttpRequest) -> HttpResponse:
    icons = [
        {
            "src": static(f"phone/icons/{shape}-{size}.png"),
            "sizes": f"{size}x{size}",
            "type": "image/png",
            "purpose": use,
        }
        for shape, size, use in _ICONS
    ]
    described = {
        **dict.fromkeys(("id", "start_url", "scope"), reverse("phone:page")),
        "name": "maiterm",
        "description": "Your agents' questions, tasks and follow-ups.",
        "display": "standalone",
        "background_color": "#101114",
        "theme_color": "#101114",
        "icons": icons,
    }
    return JsonResponse(described, content_type="application/manifest+json")


def _modules() -> list[str]:
    return [*_BORROWED, *(f"phone/js/{path.name}" for path in sorted(_SCRIPTS.glob("*.js")))]
