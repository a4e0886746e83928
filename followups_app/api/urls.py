from django.urls import path

from followups_app.api import conditions, views, webhooks

urlpatterns = [
    path("tabs/<int:id>/follow-ups/", views.TabFollowUps.as_view()),
    path("follow-ups/<int:id>/", views.OneFollowUp.as_view()),
    path("follow-ups/<int:id>/send/", views.SendNow.as_view()),
    path("follow-ups/<int:id>/runs/", views.Runs.as_view()),
    *(path(f"follow-ups/<int:id>/{verb}/", views.RepeatVerb.as_view(verb=verb)) for verb in views.REPEAT_VERBS),
    path("tabs/<int:id>/triggers/", views.Triggers.as_view()),
    path("projects/<int:id>/conditions/", conditions.Conditions.as_view()),
    path("conditions/<int:id>/", conditions.OneCondition.as_view()),
    path("conditions/<int:id>/try/", conditions.TryCondition.as_view()),
    path("projects/<int:id>/webhooks/", webhooks.Webhooks.as_view()),
    path("webhooks/<int:id>/", webhooks.OneWebhook.as_view()),
    path("webhooks/<int:id>/rotate/", webhooks.Rotate.as_view()),
    path("webhooks/<int:id>/deliveries/", webhooks.Deliveries.as_view()),
]
