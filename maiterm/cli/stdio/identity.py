"""Which tab a client is: the one that was opened for its folder and name, for as long as that stays open."""

import asyncio
import fcntl
import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

from maiterm import __version__
from maiterm.cli import terminal
from maiterm.cli.server import ensure_running
from maiterm.cli.stdio.upstream import PROTOCOL_VERSION, Upstream
from maiterm.common import local_wire
from maiterm.common.errors import Unauthenticated
from maiterm.common.home import Home, write_private
from maiterm.common.text import match_key


def tab_for(home: Home, *, name: str, project: str, folder: str) -> tuple[Upstream, str]:
    """The way to speak as that tab, and its briefing."""
    ensure_running(home)
    key = hashlib.sha256(os.fsencode(f"{folder}\0{match_key(name)}")).hexdigest()[:32]
    path = home.folder("clients") / f"{key}.json"
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)  # an editor starts one of these for each of its windows, all at once
        known = _read(path)
        for token, projects in list(known.items()):
            if not project or match_key(project) in projects:
                try:
                    return _greeted(Upstream(home, token))
                except Unauthenticated:
                    del known[token]
        opened = terminal.ask(home, local_wire.connect(name=name, project=project, folder=folder))
        known[opened["token"]] = [str(opened["project"]), match_key(opened["project_name"]), match_key(project)]
        write_private(path, json.dumps(known))
    return _greeted(Upstream(home, opened["token"]))


def _read(path: Path) -> dict[str, list[str]]:
    """By each tab's token, the names of its project."""
    with suppress(FileNotFoundError, ValueError, TypeError):
        return dict(json.loads(path.read_text()))
    return {}


def _greeted(upstream: Upstream) -> tuple[Upstream, str]:
    client = {"name": "maiterm mcp", "version": __version__}
    hello = {"protocolVersion": PROTOCOL_VERSION, "capabilities": {}, "clientInfo": client}
    return upstream, asyncio.run(upstream.request("initialize", hello)).get("instructions", "")
