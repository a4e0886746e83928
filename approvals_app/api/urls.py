from django.urls import path

from approvals_app.api import views

urlpatterns = [
    path("decisions/", views.Decisions.as_view()),
    path("decisions/answered/", views.Answered.as_view()),
    path("script-approvals/", views.WaitingScripts.as_view()),
    *(path(f"script-approvals/<int:id>/{verb}/", views.AnswerScript.as_view(answer=verb)) for verb in views.ANSWERS),
    path("script-approvals/<int:id>/revoke/", views.RevokeScript.as_view()),
    path("approved-scripts/", views.ApprovedScripts.as_view()),
    path("hand-offs/<int:id>/start/", views.StartHandOff.as_view()),
    path("hand-offs/<int:id>/dismiss/", views.DismissHandOff.as_view()),
    path("stalls/<int:id>/dismiss/", views.DismissStall.as_view()),
]
