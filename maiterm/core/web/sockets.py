"""The base of every WebSocket: admitted by a credential, closed when that is revoked, and woken by hints."""

import asyncio
import logging
import random
import time
from abc import abstractmethod
from typing import Any
from urllib.parse import parse_qs

from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.contrib import auth
from django.contrib.auth.models import User
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest, parse_cookie

from maiterm.common.errors import Refused, Unauthenticated
from maiterm.common.protocol import CLOSE_UNAUTHORIZED
from maiterm.core import wakeups
from maiterm.core.database import as_refusal, in_thread
from maiterm.core.queries import tokens
from maiterm.core.web.scopes import header

logger = logging.getLogger(__name__)

RECHECK_SECONDS = 30


class NoSuchSocket(AsyncWebsocketConsumer):
    async def connect(self) -> None:
        await self.close()


class WokenSocket(AsyncWebsocketConsumer):
    channel_layer_alias = "none"  # the process's relay listens for it, so a socket needs no channel of its own
    shares_reads = True  # if not, the timer wakes each at a moment of its own, or calls would queue behind them all
    _pump: asyncio.Task[None] | None = None

    @abstractmethod
    def check(self, *, first: bool) -> Any:
        """On a database thread: raise Refused unless the client may be here. Repeated while it stays."""

    @abstractmethod
    def topics(self) -> set[str]: ...

    @abstractmethod
    async def woken(self, topics: set[str]) -> None:
        """Read and send what is new. Also called on opening and on a timer, with the TIMER topic."""

    async def rechecked(self, result: Any) -> None:
        """Takes what a repeated `check` returned."""

    @property
    def secret(self) -> str:
        return tokens.bearer(header(self.scope, b"authorization"))

    def parameter(self, name: str) -> str:
        return parse_qs(self.scope["query_string"].decode("latin-1")).get(name, [""])[-1]

    async def connect(self) -> None:
        try:
            await in_thread(self.check, first=True)
        except Exception as error:
            if as_refusal(error) is None:
                raise
            await self.close()
            return
        self.listener = wakeups.Listener(
            {wakeups.ACCESS, *self.topics()}, lag=0 if self.shares_reads else random.random()
        )
        self.listener.notify(wakeups.TIMER)
        await self.accept()
        self._pump = asyncio.create_task(self._serve())

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:  # however the socket ended, which `disconnect` is not always told
            if self._pump:
                self._pump.cancel()
                self.listener.close()

    async def _serve(self) -> None:
        next_check = time.monotonic() + RECHECK_SECONDS * random.random()  # spread out, after a mass reconnect
        while True:
            topics = await self.listener.wait()
            try:
                if wakeups.ACCESS in topics or time.monotonic() > next_check:
                    await self.rechecked(await in_thread(self.check, first=False))
                    next_check = time.monotonic() + RECHECK_SECONDS
                await self.woken(topics)
            except Refused:
                await self.close(CLOSE_UNAUTHORIZED)
                return
            except Exception as error:  # the timer brings another try
                logger.warning("A socket could not read: %s", error, exc_info=as_refusal(error) is None)


class OperatorSocket(WokenSocket):
    """Takes an operator's token or the console's session. Answers the text `ping`, which browsers cannot see."""

    for_answerers = False  # whether it takes a device that only answers questions
    answerer = False

    @abstractmethod
    def admit(self, user: User) -> None:
        """On a database thread, before the socket opens: raise Refused to turn the user away."""

    @abstractmethod
    def recheck(self, user: User) -> Any:
        """On a database thread: raise Refused if the user may no longer be here."""

    def check(self, *, first: bool) -> Any:
        user = self._user()
        if not isinstance(user, User) or not user.is_staff:
            raise Unauthenticated("Sign in, or send an operator token.")
        return self.admit(user) if first else self.recheck(user)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if text_data == "ping":
            await self.send('{"kind": "pong"}')

    def _user(self) -> object:
        # A page cannot set a header on a socket, and a URL is logged, so the phone offers its token as a subprotocol.
        offered = next((name for name in self.scope.get("subprotocols", []) if name.startswith("maiterm_")), "")
        if secret := self.secret or offered:
            token = tokens.operator_token(secret)
            self.answerer = bool(token and token.answers_only)
            return token.user if token and (self.for_answerers or not self.answerer) else None
        request = HttpRequest()
        request.session = SessionStore(parse_cookie(header(self.scope, b"cookie")).get(settings.SESSION_COOKIE_NAME))
        return auth.get_user(request)

    async def accept(self, subprotocol: str | None = None, headers: Any = None) -> None:
        await super().accept("maiterm" if "maiterm" in self.scope.get("subprotocols", []) else subprotocol, headers)
