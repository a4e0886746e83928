"""Starts, stops and watches the services that the server lists for this host."""

import asyncio
from contextlib import suppress
from functools import partial
from pathlib import Path

from maiterm.common.errors import Refused
from maiterm.host.daemon import Host
from maiterm.host.link import Link, Row
from maiterm.host.services.lookups import look_up
from maiterm.host.services.tender import Tender

_CONNECT_SECONDS = 15


async def run(host: Host) -> None:
    host.local.handle("service.place", partial(_place, host.link))
    root = host.home.folder("services")
    async with asyncio.TaskGroup() as group:
        group.create_task(_answer_lookups(host.link, root))
        tenders: dict[str, Tender] = {}
        async for rows in host.link.section("services"):
            listed = {str(row["id"]): row for row in rows}
            # A folder with no row is of a service that was removed while no host ran. It may still be running.
            for name in (listed.keys() | {folder.name for folder in root.iterdir()}) - tenders.keys():
                tenders[name] = Tender(host.link, root / name)
                group.create_task(tenders[name].run())
            for name, tender in tenders.items():
                tender.want(listed.get(name))


async def _place(link: Link, **where: object) -> Row:
    """For `maiterm services`, which cannot tell by itself which host it is on, and may just have started this one."""
    with suppress(TimeoutError):
        async with asyncio.timeout(_CONNECT_SECONDS):
            await link.online.wait()
    return await link.request("service.place", **where)


async def _answer_lookups(link: Link, root: Path) -> None:
    async for rows in link.section("lookups"):
        for row in rows:
            answer = await asyncio.to_thread(look_up, row, services=root)
            # Not spooled: whoever asked waits only for seconds.
            with suppress(Refused):
                await link.request("lookup.answer", id=row["id"], answer=answer)
