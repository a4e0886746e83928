"""The ASGI application: `daphne maiterm.asgi:application`."""

import gc
import sys
import time
from typing import Any

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application
from django.urls import get_resolver, path, re_path

from maiterm.common.environment import use_own_settings
from maiterm.common.protocol import CHANGES_PATH, HOST_PATH

use_own_settings()
django_application = get_asgi_application()

# These import models, so they come after Django is set up.
from maiterm.console.sockets import websocket_urlpatterns  # noqa: E402
from maiterm.core.stream import ChangesConsumer  # noqa: E402
from maiterm.core.web.guard import RequestGuard  # noqa: E402
from maiterm.core.web.sockets import NoSuchSocket  # noqa: E402
from maiterm.delivery.consumer import HostConsumer  # noqa: E402
from maiterm.embedded.memory import collect_seldom  # noqa: E402
from maiterm.mcp.endpoint import McpEndpoint, load_sdk  # noqa: E402

# While one thread computes, another waits this long after each query. At Python's 5 ms, that makes deliveries late.
_TURN_SECONDS = 0.001

if "daphne.server" in sys.modules:
    from daphne.http_protocol import HTTPFactory
    from twisted.internet import reactor

    from maiterm.core.web import early_refusal

    early_refusal.install()
    HTTPFactory.log = lambda *_: None  # Twisted words a line for each request, though Daphne has its own access log
    sys.setswitchinterval(_TURN_SECONDS)
    # Daphne's timers, one of which frees finished requests, would stop for as long as the clock was set back.
    reactor.seconds = time.monotonic  # type: ignore[method-assign, misc]

consumers: dict[str, Any] = {CHANGES_PATH: ChangesConsumer.as_asgi(), HOST_PATH: HostConsumer.as_asgi()}
refuser: Any = NoSuchSocket.as_asgi()
routes: list[Any] = [path(route.removeprefix("/"), consumer) for route, consumer in consumers.items()]
sockets = URLRouter([*routes, *websocket_urlpatterns, re_path("", refuser)])
application = RequestGuard(
    ProtocolTypeRouter({"http": McpEndpoint(otherwise=django_application), "websocket": sockets})
)


def warm_up() -> None:
    """Load what a request would otherwise wait for."""
    get_resolver().url_patterns  # noqa: B018
    load_sdk()
    gc.freeze()  # what is loaded by now stays for good, so full collections can skip it


if "daphne.cli" in sys.modules:  # a cluster's web process, which listens only after this
    collect_seldom()
    warm_up()
