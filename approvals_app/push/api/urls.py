from django.urls import path

from approvals_app.push.api import views

urlpatterns = [
    path("push/key/", views.PushKey.as_view()),
    path("push/subscription/", views.Subscription.as_view()),
    path("push/destinations/", views.Destinations.as_view()),
    path("push/destinations/<int:id>/", views.OneDestination.as_view()),
    path("push/destinations/<int:id>/test/", views.TryDestination.as_view()),
]
