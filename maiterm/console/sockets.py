from typing import Any

from django.urls import path

from maiterm.console.screens import ScreenConsumer

_screen: Any = ScreenConsumer.as_asgi()  # Django's stubs know only views
websocket_urlpatterns: list[Any] = [path("ws/v1/tabs/<int:id>/screen/", _screen)]
