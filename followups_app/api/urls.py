from django.urls import path

from followups_app.api import views

urlpatterns = [
    path("tabs/<int:id>/follow-ups/", views.TabFollowUps.as_view()),
    path("follow-ups/<int:id>/", views.OneFollowUp.as_view()),
    path("follow-ups/<int:id>/send/", views.SendNow.as_view()),
    path("follow-ups/<int:id>/runs/", views.Runs.as_view()),
]
