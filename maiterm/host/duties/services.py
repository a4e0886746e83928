"""Starts, stops and watches the services that the server lists for this host."""

import asyncio
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from maiterm.common import local_wire, lookup_wire, wire
from maiterm.host.answers import Answers
from maiterm.host.daemon import Host
from maiterm.host.link import Link
from maiterm.host.local import given
from maiterm.host.services.lookups import look_up
from maiterm.host.services.tender import Tender

_CONNECT_SECONDS = 15


async def run(host: Host) -> None:
    host.local.handle(local_wire.service_place, given(host.link, _place))
    root = host.home.folder("services")
    answers = Answers(host.link)
    answers.handle(lookup_wire.log, partial(_look_up, lookup_wire.log.name, root))
    answers.handle(lookup_wire.procfile, partial(_look_up, lookup_wire.procfile.name, root))
    async with asyncio.TaskGroup() as group:
        group.create_task(answers.run())
        tenders: dict[str, Tender] = {}
        async for rows in host.link.section(wire.SERVICES):
            listed = {str(row["id"]): row for row in rows}
            # A folder with no row is of a service that was removed while no host ran. It may still be running.
            for name in (listed.keys() | {folder.name for folder in root.iterdir()}) - tenders.keys():
                tenders[name] = Tender(host.link, root / name)
                group.create_task(tenders[name].run())
            for name, tender in tenders.items():
                tender.want(listed.get(name))


async def _place(link: Link, /, **where: Any) -> wire.Placed:
    """For `maiterm services`, which cannot tell by itself which host it is on, and may just have started this one."""
    with suppress(TimeoutError):
        async with asyncio.timeout(_CONNECT_SECONDS):
            await link.online.wait()
    return await link.request(wire.service_place(**where))


async def _look_up(kind: str, root: Path, /, **arguments: Any) -> Any:
    return await asyncio.to_thread(look_up, {"id": 0, "kind": kind, "arguments": arguments}, services=root)
