from django.urls import path

from maiterm.delivery.api import views

urlpatterns = [
    path("messages/", views.Messages.as_view()),
    path("messages/<int:id>/", views.OneMessage.as_view()),
    *(path(f"messages/<int:id>/{verb}/", views.MessageVerb.as_view(verb=verb)) for verb in views.VERBS),
    path("snags/<int:id>/retry/", views.RetrySnag.as_view()),
]
