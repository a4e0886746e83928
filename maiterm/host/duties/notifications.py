"""Shows the server's notifications on this machine's desktop, with whatever the desktop already has."""

import asyncio
import html
import logging
import re
import shutil
import sys

from maiterm.common import wire
from maiterm.common.text import printable, shorten
from maiterm.host.daemon import Host

logger = logging.getLogger(__name__)

_SECONDS_TO_SHOW = 10
_TITLE_WIDTH = 120
_BODY_LENGTH = 1000
# The text arrives as arguments, so none of it is read as AppleScript.
_APPLESCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
_BUS_NAME = "org.freedesktop.Notifications"


async def run(host: Host) -> None:
    desktop = Desktop()
    handled: set[int] = set()
    async for rows in host.link.section(wire.NOTIFICATIONS):
        for row in rows:
            if row["id"] not in handled:
                await desktop.show(row)
                # Also on a machine with no desktop, where trying again would only pile them up.
                host.link.report(wire.notification_shown(id=row["id"]))
        handled = {row["id"] for row in rows}


class Desktop:
    def __init__(self) -> None:
        self._on_screen: dict[str, int] = {}  # by key, the number that the desktop gave to the last one

    async def show(self, row: wire.NotificationRow) -> None:
        title = shorten(row["title"], _TITLE_WIDTH)
        body = f"{printable(row['body'])[:_BODY_LENGTH]}\n{printable(row['url'])}".strip()
        for command in _commands(title, body, replaces=self._on_screen.get(row["key"], 0)):
            if shutil.which(command[0]) and (reply := await _call(command)) is not None:
                if row["key"] and (number := re.search(r"\b([0-9]+)\W*$", reply)):
                    self._on_screen[row["key"]] = int(number[1])
                return
        logger.info("No desktop took notification %s. It is still listed in Decisions.", row["id"])


def _commands(title: str, body: str, *, replaces: int) -> list[list[str]]:
    """Ways to show it, best first."""
    if sys.platform == "darwin":
        return [["osascript", "-e", _APPLESCRIPT, "--", title, body]]
    markup = html.escape(body, quote=False)  # notification daemons read the body as markup
    notify_send = ["notify-send", "--app-name=maiterm"]
    text = ["--", title, markup.replace("\\", "\\\\")]  # notify-send expands backslashes in the body
    return [
        [*notify_send, "--print-id", f"--replace-id={replaces}", *text],
        [
            *("gdbus", "call", "--session", "--dest", _BUS_NAME, "--object-path", "/org/freedesktop/Notifications"),
            *("--method", f"{_BUS_NAME}.Notify", "--", _variant("maiterm"), f"uint32 {replaces}", _variant("")),
            *(_variant(title), _variant(markup), "@as []", "@a{sv} {}", "int32 -1"),
        ],
        [*notify_send, *text],  # before libnotify 0.7.10 it cannot replace
    ]


def _variant(text: str) -> str:
    """A string in GVariant's text format, which is how gdbus reads each argument."""
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n") + "'"


async def _call(command: list[str]) -> str | None:
    """What the command printed; None if it failed or hung."""
    try:
        process = await asyncio.create_subprocess_exec(
            *command,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
        )
    except OSError:
        return None
    try:
        async with asyncio.timeout(_SECONDS_TO_SHOW):
            reply, _ = await process.communicate()
    except TimeoutError:
        return None
    finally:
        if process.returncode is None:
            process.kill()
    return reply.decode(errors="replace") if process.returncode == 0 else None
