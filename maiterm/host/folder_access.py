"""macOS guards some folders, and a tmux server that has outlived its terminal, or came from launchd, may be kept out.

Agents descend from that server, so only it can find out.
"""

import asyncio
import shlex
from contextlib import suppress
from pathlib import Path

from maiterm.common.errors import Refused
from maiterm.common.home import Home
from maiterm.host.launcher import KEPT_OUT
from maiterm.host.tmux import Tmux, TmuxFailed, literal

_GUARDED_AT_HOME = ("Desktop", "Documents", "Downloads", "Library/CloudStorage", "Library/Mobile Documents")


def check(home: Home, folder: str) -> None:
    """With no tmux server running there is nobody to ask. The launcher then finds out."""
    guarded = [Path("/Volumes"), *(Path.home().resolve() / name for name in _GUARDED_AT_HOME)]
    if not any(map(Path(folder).is_relative_to, guarded)):
        return
    probe = f"LC_ALL=C ls {shlex.quote(folder)} 2>&1 >/dev/null | grep -q 'not permitted'"
    with suppress(TmuxFailed):
        if asyncio.run(Tmux(home).run("if-shell", literal(probe), "display-message -p refused")):
            raise Refused("folder_guarded", KEPT_OUT.replace("{folder}", folder))
