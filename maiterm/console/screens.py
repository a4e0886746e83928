"""The server's end of the terminal view. It tells a host which tabs are watched, and passes frames on unstored."""

import json
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from maiterm.common import wire
from maiterm.console.models import Watcher
from maiterm.core import wakeups
from maiterm.core.database import in_thread
from maiterm.core.models import Host, Tab
from maiterm.core.prepared import prepared
from maiterm.core.queries.tabs import tab_for, tab_on
from maiterm.core.web.sockets import RECHECK_SECONDS, OperatorSocket
from maiterm.delivery import link

LEASE = timedelta(seconds=2.5 * RECHECK_SECONDS)


def group_of(tab_id: int) -> str:
    return f"screen.{tab_id}"


@link.section(wire.WATCHED)
def watched(host: Host) -> list[wire.WatcherRow]:
    return _watchers_on(host.pk, timezone.now())


@prepared
def _watchers_on(host_id: int, now: datetime) -> QuerySet[Watcher, Any]:
    return Watcher.objects.filter(tab__host_id=host_id, until__gt=now).order_by("pk").values("id", "tab")


@link.handles(wire.screen_show)
def show(host: Host, tab: int, capture: str, columns: int) -> None:
    frame = json.dumps({"kind": "screen", "capture": capture, "columns": columns})
    wakeups.broadcast(group_of(tab_on(host, tab).pk), {"type": "frame", "text": frame})


def start_watching(tab: Tab) -> Watcher:
    Watcher.objects.filter(until__lt=timezone.now()).delete()
    watcher = Watcher.objects.create(tab=tab, until=timezone.now() + LEASE)
    wakeups.wake_host(tab.host_id)
    return watcher


def stop_watching(watcher: Watcher) -> None:
    watcher.delete()
    wakeups.wake_host(watcher.tab.host_id)


class ScreenConsumer(OperatorSocket):
    channel_layer_alias = "default"
    watcher: Watcher | None = None

    def admit(self, user: User) -> None:
        self.tab = tab_for(user, self.scope["url_route"]["kwargs"]["id"])

    def recheck(self, user: User) -> None:
        self.admit(user)
        if self.watcher:
            self.watcher.until = timezone.now() + LEASE
            self.watcher.save()

    def topics(self) -> set[str]:
        return set()

    async def woken(self, topics: set[str]) -> None:
        # Joined first, or the first frame would be missed; and again each time, since a restarted Redis forgets.
        await self.channel_layer.group_add(group_of(self.tab.pk), self.channel_name)
        self.watcher = self.watcher or await in_thread(start_watching, self.tab)

    async def frame(self, message: dict[str, Any]) -> None:
        await self.send(message["text"])

    async def disconnect(self, code: int) -> None:
        if watcher := self.watcher:
            self.watcher = None
            with suppress(Exception):  # the lease and the membership both lapse by themselves
                await in_thread(stop_watching, watcher)
                await self.channel_layer.group_discard(group_of(self.tab.pk), self.channel_name)
