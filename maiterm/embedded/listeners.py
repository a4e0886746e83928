"""A second address for the console, for browsers that cannot find its host name."""

import logging
import socket
import sys

from django.conf import settings

from maiterm.core.web.addresses import CONSOLE_ADDRESS, CONSOLE_NAME

logger = logging.getLogger(__name__)


def listen_for_the_console(port: int) -> socket.socket | None:
    """Safari before macOS 26 resolves no name under .localhost. To a browser, [::1] too has cookies of its own."""
    usual = CONSOLE_ADDRESS if sys.platform == "darwin" else CONSOLE_NAME
    if settings.HOME.settings().get("MAITERM_CONSOLE_HOST", usual) != CONSOLE_ADDRESS:
        return None
    try:
        listener = socket.create_server(("::1", port), family=socket.AF_INET6, backlog=512)
    except OSError as error:
        logger.warning("Cannot listen on %s (%s). The console is at %s.", CONSOLE_ADDRESS, error.strerror, CONSOLE_NAME)
        settings.CONSOLE_HOST, settings.ALLOWED_HOSTS = CONSOLE_NAME, [*settings.ALLOWED_HOSTS, CONSOLE_NAME]
        return None
    listener.setblocking(False)
    settings.CONSOLE_HOST = CONSOLE_ADDRESS
    return listener
