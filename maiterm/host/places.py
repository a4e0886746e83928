"""Where a tab's agent is: its session, and that session's folder. Both can change while it runs."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path

from maiterm.common import wire
from maiterm.common.protocol import AgentState
from maiterm.host.link import Link
from maiterm.host.runtimes.base import Place, Trail
from maiterm.host.tabs import Tab

logger = logging.getLogger(__name__)

MARKER_SECONDS = 1


def note_folder(link: Link, tab: Tab, folder: str) -> None:
    record = tab.record
    if Path(folder).is_absolute() and folder != record.session_folder:
        moved = Path(folder).resolve() != Path(record.working_folder).resolve()
        record.session_folder = folder
        tab.save_if_possible()
        if moved:
            link.report(wire.tab_report(tab=tab.id, folder=folder))


def catch_up(link: Link, tab: Tab) -> None:
    """Ask the agent's own files what its hooks have not told. Call it while `tab.turn` is still that agent's."""
    record, turn = tab.record, tab.turn
    pid = tab.pane.pid if tab.pane and not tab.pane.dead else 0
    known = Place(record.session_id, record.session_folder)
    trail = Trail(known, turn.sessions, pid, turn.began, turn.named_at or turn.began, tab.files)
    try:
        place = tab.runtime.place(trail, environment=record.variables)
    except Exception:  # the files are the agent's, and the runtime may be a user's
        logger.exception("The %s runtime could not tell where its agent is.", record.runtime)
        return
    if place is None or (place.session_id and not tab.runtime.valid_session(place.session_id)):
        return
    note_folder(link, tab, place.folder)
    if place.session_id != record.session_id:
        record.session_id, record.prompted = place.session_id, False
        tab.save_if_possible()
        link.report(wire.tab_session(tab=tab.id, session_id=place.session_id))


async def follow(link: Link, tab: Tab, launch: str) -> None:
    """For a runtime whose files no longer tell once its agent is dead. It costs one `stat` a second."""
    marker, seen = tab.runtime.place_marker(tab.record.variables), 0
    while marker and tab.record.launch == launch:
        with suppress(OSError):
            if tab.agent is AgentState.IDLE and (changed := marker.stat().st_mtime_ns) != seen:
                seen = changed
                await asyncio.sleep(MARKER_SECONDS / 4)  # the rest of its records follow the marker
                if tab.record.launch == launch:
                    catch_up(link, tab)
        await asyncio.sleep(MARKER_SECONDS)
