from django.urls import path

from approvals_app.permissions.api import views

urlpatterns = [
    path("permissions/<int:id>/allow/", views.Allow.as_view()),
    path("permissions/<int:id>/deny/", views.Deny.as_view()),
    path("permissions/<int:id>/answer/", views.Answer.as_view()),
]
