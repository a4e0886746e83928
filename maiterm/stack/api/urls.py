from django.urls import path

from maiterm.stack.actions.running import VERBS
from maiterm.stack.api import views

urlpatterns = [
    path("projects/<int:id>/services/", views.Services.as_view()),
    path("projects/<int:id>/services/import/", views.Procfile.as_view()),
    path("services/<int:id>/", views.OneService.as_view()),
    path("services/<int:id>/log/", views.ServiceLog.as_view()),
    *(path(f"services/<int:id>/{verb}/", views.ServiceVerb.as_view(verb=verb)) for verb in VERBS),
]
