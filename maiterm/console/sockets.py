from typing import Any

from django.urls import path

from maiterm.console.screens import ScreenConsumer

websocket_urlpatterns: list[Any] = [path("ws/v1/tabs/<int:id>/screen/", ScreenConsumer.as_asgi())]
