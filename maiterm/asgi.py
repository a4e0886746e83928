"""The ASGI application: `daphne maiterm.asgi:application`."""

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application
from django.urls import path, re_path

from maiterm.common.environment import use_own_settings

use_own_settings()
django_application = get_asgi_application()

# These import models, so they come after Django is set up.
from maiterm.console.sockets import websocket_urlpatterns  # noqa: E402
from maiterm.core.stream import ChangesConsumer  # noqa: E402
from maiterm.core.web.guard import RequestGuard  # noqa: E402
from maiterm.core.web.sockets import NoSuchSocket  # noqa: E402
from maiterm.delivery.consumer import HostConsumer  # noqa: E402
from maiterm.mcp.endpoint import McpEndpoint  # noqa: E402

sockets = URLRouter(
    [
        path("ws/v1/changes/", ChangesConsumer.as_asgi()),
        path("ws/v1/host/", HostConsumer.as_asgi()),
        *websocket_urlpatterns,
        re_path("", NoSuchSocket.as_asgi()),
    ]
)
application = RequestGuard(
    ProtocolTypeRouter({"http": McpEndpoint(otherwise=django_application), "websocket": sockets})
)
