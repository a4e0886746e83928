from django.urls import include, path, re_path

from followups_app.api import webhooks
from maiterm.core.api.errors import no_such_route
from maiterm.core.web import views

APIS = [
    "maiterm.core",
    "maiterm.delivery",
    "maiterm.stack",
    "maiterm.steering",
    "tasks_app",
    "approvals_app",
    "approvals_app.permissions",
    "approvals_app.push",
    "followups_app",
    "maiterm.shifts",
]

urlpatterns = [
    path("healthz", views.healthz),
    path("sign-in/<str:code>/", views.sign_in, name="sign-in"),
    path("webhooks/<slug:key>", webhooks.receive, name="webhook"),
    path("webhooks/<slug:key>/", webhooks.receive),  # senders follow no redirect
    *(path("api/v1/", include(f"{app}.api.urls")) for app in APIS),
    path("", include("maiterm.console.urls")),
    re_path("^api/.*/$", no_such_route),
]
