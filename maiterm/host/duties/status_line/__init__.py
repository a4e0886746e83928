"""Each tab's status line, and the keys and clicks that open its side panel."""

import asyncio
from contextlib import suppress

from maiterm import __version__
from maiterm.common import local_wire
from maiterm.host.daemon import Host
from maiterm.host.duties.status_line.actions import Actions
from maiterm.host.duties.status_line.credential import credential_of
from maiterm.host.duties.status_line.lines import Lines
from maiterm.host.tmux import TmuxFailed


async def run(host: Host) -> None:
    credential = credential_of(host)
    lines = Lines(host, credential)

    async def state() -> local_wire.State:
        return {"version": __version__, "online": host.link.online.is_set()}

    host.local.handle(local_wire.state, state)
    host.local.handle(local_wire.status_line_configure, lines.configure)
    host.local.handle(local_wire.status_line_press, Actions(host, lines).press)
    host.local.handle(local_wire.panel_credential, credential.for_panel)
    try:
        await lines.run()
    except asyncio.CancelledError:
        with suppress(TmuxFailed):  # the tabs outlive this process, and their lines must not look current
            await lines.mark_away(True)
        raise
