"""This machine's terminal host: its credentials, and the child process that runs it."""

import logging
import subprocess
import threading

from django.conf import settings
from django.contrib.auth.models import User

from maiterm.common.environment import python_module, scrubbed
from maiterm.common.home import Connection, Home
from maiterm.core.actions.hosts import own_host
from maiterm.core.actions.tokens import issue_host_token, issue_operator_token
from maiterm.core.actors import SYSTEM
from maiterm.core.queries import tokens

logger = logging.getLogger(__name__)

_RESTART_SECONDS = 1
_STOP_SECONDS = 10


def save_connection(home: Home, *, url: str, operator: User) -> None:
    """Keep the credentials that still work, and replace any that were revoked or lost."""
    last = home.connection() or Connection(url, "", "")
    operator_token, host_token = last.operator_token, last.host_token
    if not tokens.operator_token(operator_token):
        operator_token = issue_operator_token(actor=SYSTEM, user=operator, name="Command line")[1]
    if not tokens.host_of(host_token):
        host_token = issue_host_token(actor=SYSTEM, host=own_host())
    if (connection := Connection(url, operator_token, host_token)) != last:
        home.save_connection(connection)


class LocalHost:
    """Keeps a host running for as long as this process lives. The host stops when the pipe to it closes."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._stopping = threading.Event()
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        threading.Thread(target=self._keep_running, name="local-host", daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()
        if process := self._process:
            process.terminate()
            try:
                process.wait(_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()

    def _keep_running(self) -> None:
        while not self._stopping.is_set():
            if self._home.host_lock.holder() is None:  # a killed server's host may still be on its way out
                try:
                    self._run_once()
                except OSError as error:
                    logger.error("Cannot start the terminal host: %s", error)
            self._stopping.wait(_RESTART_SECONDS)

    def _run_once(self) -> None:
        # With the zone that Django has set, the host would take a guess for a fact, and miss a laptop's travels.
        environment = scrubbed() | {"MAITERM_HOME": str(self._home.path), "TZ": settings.MACHINE_TZ}
        with subprocess.Popen(
            python_module("maiterm.host", "--stop-with-stdin"),
            env={name: value for name, value in environment.items() if value is not None},
            stdin=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for the server, which then stops the host in order
        ) as self._process:
            status = self._process.wait()
        if not self._stopping.is_set():
            logger.warning("The terminal host stopped with status %s. Starting it again.", status)
