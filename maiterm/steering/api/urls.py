from django.urls import path

from maiterm.steering.api import views

urlpatterns = [
    path("tabs/<int:id>/say/", views.Say.as_view()),
    path("tabs/<int:id>/interrupt/", views.Interrupt.as_view()),
    path("tabs/<int:id>/restart/", views.Restart.as_view()),
    path("tabs/<int:id>/conversation/", views.Conversation.as_view()),
    path("tabs/<int:id>/screen/", views.Screen.as_view()),
    path("tabs/<int:id>/keys/", views.Keys.as_view()),
]
