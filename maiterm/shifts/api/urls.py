from django.urls import path

from maiterm.shifts.api import views

urlpatterns = [
    path("shifts/", views.Shifts.as_view()),
    path("shifts/<int:id>/", views.OneShift.as_view()),
    path("shifts/<int:id>/report/", views.ShiftReport.as_view()),
    path("shifts/<int:id>/include/", views.Include.as_view()),
    path("shifts/<int:id>/repeat/", views.Repeat.as_view()),
    *(path(f"shifts/<int:id>/{verb}/", views.ShiftVerb.as_view(verb=verb)) for verb in views.VERBS),
    *(path(f"assignments/<int:id>/{verb}/", views.FailureVerb.as_view(verb=verb)) for verb in views.FAILURE_VERBS),
]
