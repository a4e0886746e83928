"""Runs Daphne on the main thread, Celery on others, and the terminal host as a child."""

import asyncio
import os
import socket
import sys
import threading
from contextlib import suppress
from typing import NoReturn
from urllib.parse import urlsplit

from daphne.server import Server, reactor, twisted_loop
from django.conf import settings
from django.db import connection
from django.urls import get_resolver

from maiterm.asgi import application, warm_up
from maiterm.common import open_files
from maiterm.common.browser import open_in_browser
from maiterm.common.errors import Refused
from maiterm.common.home import Home
from maiterm.common.protocol import DEFAULT_PORT
from maiterm.core.actions.operators import first_operator
from maiterm.core.web.addresses import sign_in_link
from maiterm.embedded.listeners import listen_for_the_console
from maiterm.embedded.local_host import LocalHost, save_connection
from maiterm.embedded.lost_data import refuse_if_lost
from maiterm.embedded.schema import bring_up_to_date
from maiterm.embedded.upkeep import Upkeep
from maiterm.embedded.workers import start_celery

_PORT_FILE = "port"  # for when connection.json is lost


def serve(*, port: int | None, any_port: bool, sign_in: bool, browser: bool) -> NoReturn:
    home: Home = settings.HOME
    if not home.server_lock.acquire():
        raise Refused("already_running", f"A server already runs on {home.path}. Stop it with: maiterm down")
    os.chdir(home.path)
    open_files.raise_limit()
    refuse_if_lost(home)
    listener = _listen(port, any_port=any_port, home=home)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    for_console = listen_for_the_console(listener.getsockname()[1])
    bring_up_to_date()
    operator = first_operator()
    save_connection(home, url=url, operator=operator)
    if sign_in:
        _greet(url, sign_in_link(operator), browser=browser)
    connection.close()
    get_resolver().url_patterns  # noqa: B018  (imports the views now, before two threads race to do it)

    upkeep, host = Upkeep(home), LocalHost(home)
    upkeep.start()
    host.start()
    threading.Thread(target=_warm_up, name="warm-up", daemon=True).start()
    asyncio.set_event_loop(twisted_loop)
    listener.listen(512)
    listener.setblocking(False)
    server = Server(application, endpoints=[f"fd:fileno={listener.detach()}"], websocket_timeout=-1)
    if for_console:  # Daphne's own `fd:` takes only IPv4
        server.ready_callable = lambda: reactor.adoptStreamPort(
            for_console.fileno(), for_console.family, server.http_factory
        )
    server.run()

    host.stop()
    upkeep.finish()
    sys.stdout.flush()
    # Each job is one transaction, and a sweep redoes any that is cut short, so Celery's threads need no waiting for.
    os._exit(0)


def _listen(port: int | None, *, any_port: bool, home: Home) -> socket.socket:
    """Running agents hold the server's address, so it keeps the port that it had."""
    chosen = port or _last_port(home)
    listener = socket.socket()
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind(("127.0.0.1", chosen or DEFAULT_PORT))
    except OSError as error:
        if chosen or not any_port:
            problem = f"Cannot listen on port {chosen or DEFAULT_PORT}: {error.strerror}."
            raise Refused("port_taken", f"{problem} Choose another with: maiterm up --port N") from error
        listener.bind(("127.0.0.1", 0))
    with suppress(OSError):
        (home.path / _PORT_FILE).write_text(str(listener.getsockname()[1]))
    return listener


def _last_port(home: Home) -> int | None:
    with suppress(OSError, ValueError):
        last = home.connection()
        return urlsplit(last.url if last else f"//:{(home.path / _PORT_FILE).read_text()}").port
    return None


def _greet(url: str, link: str, *, browser: bool) -> None:
    print(
        f"maiterm is running at {url}. Ctrl-C stops it; agents keep running.\nSign in (works once): {link}", flush=True
    )
    if browser:
        threading.Thread(target=open_in_browser, args=[link], daemon=True).start()


def _warm_up() -> None:
    start_celery()
    warm_up()
