"""What `maiterm doctor` looks at."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from maiterm import __version__
from maiterm.cli import autostart, machine
from maiterm.common.client import Client
from maiterm.common.errors import Refused
from maiterm.common.home import Home
from maiterm.common.protocol import DEFAULT_PORT, Hold
from maiterm.common.ssh import tunnels
from maiterm.common.text import shorten
from maiterm.common.zones import local_zone
from maiterm.host import folder_access
from maiterm.host.agents import check_settings, mcp_url
from maiterm.host.runtimes.base import Launch
from maiterm.host.runtimes.registry import find_runtime, runtime_names
from maiterm.host.tabs import Tabs
from maiterm.host.terminal_preferences import TerminalPreferences
from maiterm.host.tmux import check_tmux, find_tmux

_ANSWER_SECONDS = 10


@dataclass(frozen=True)
class Check:
    state: Literal["ok", "note", "problem"]
    name: str
    detail: str


def run(home: Home) -> Iterator[Check]:
    yield _tmux()
    with ThreadPoolExecutor() as threads:  # each agent CLI takes a second or more to name its version
        yield from threads.map(partial(_runtime, home), [name for name in runtime_names(home) if name != "demo"])
    yield _autostart(home)
    yield from _data_folder(home)
    yield from _time_zone()
    yield from _folder_access(home)
    try:
        client = replace(Client.connect(home), timeout=_ANSWER_SECONDS)
        yield from _server(client)
        yield _host(home)
        yield from _agents(home)
        yield from _other_hosts(client)
        yield from _messages(home, client)
    except Refused as refusal:
        yield Check("problem", "server", refusal.message)


def _tmux() -> Check:
    try:
        check_tmux()
    except Refused as refusal:
        return Check("problem", "tmux", refusal.message)
    return Check("ok", "tmux", find_tmux())


def _folder_access(home: Home) -> Iterator[Check]:
    if not (home.path / "host").is_dir():
        return
    folders = {tab.record.folder for tab in Tabs(home)}
    with suppress(OSError):
        folders.add(str(Path.cwd()))
    for folder in sorted(folders):
        try:
            folder_access.check(home, folder)
        except Refused as refusal:
            yield Check("problem", "folder", refusal.message)


def _runtime(home: Home, name: str) -> Check:
    try:
        runtime = find_runtime(home, name)
        executable = runtime.find(os.environ)
        folder = Path(os.environ.get("PWD", "/"))  # which may have been deleted
        url = mcp_url(home) if home.connection() else f"http://127.0.0.1:{DEFAULT_PORT}"
        check_settings(runtime, Launch(executable, (), folder, os.environ, url, (), home.path))
    except Refused as refusal:
        return Check("note" if refusal.code == "runtime_missing" else "problem", name, refusal.message)
    if version := runtime.version(executable, os.environ):
        return Check("ok", name, f"{runtime.label} {version}, {executable}")
    return Check("problem", name, f"`{executable} --version` gave no version. Run it to see why.")


def _autostart(home: Home) -> Check:
    if (manager := autostart.manager(home)).installed:
        return Check("ok", "autostart", str(manager.file))
    return Check("note", "autostart", "Not set up, so after a reboot nothing comes due. Run: maiterm autostart")


def _data_folder(home: Home) -> Iterator[Check]:
    for read in (_check_secret, tunnels, _check_database):
        try:
            read(home)
        except Refused as refusal:
            yield Check("problem", "data", refusal.message)
            return


def _check_secret(home: Home) -> None:
    if "MAITERM_SECRET_KEY" not in home.settings() and home.secret_file.exists():
        home.secret()


def _check_database(home: Home) -> None:
    # A server that runs watches its own, and may have a setting that this shell lacks.
    if not (home.has_joined() or home.server_lock.holder() or home.settings().get("MAITERM_DATABASE_URL")):
        home.check_database()


def _time_zone() -> Iterator[Check]:
    if not local_zone():
        advice = "Set it to a name such as Europe/Paris, then run: maiterm restart"
        yield Check("problem", "time zone", f"TZ matches no known zone, so a time with no offset is refused. {advice}")


def _agents(home: Home) -> Iterator[Check]:
    for pid in machine.strays(home):
        cause = f"An agent (process {pid}) has no launch record, so nothing is typed into it."
        yield Check("problem", "agent", f"{cause} End that process, then run: maiterm resume --all")


def _server(client: Client) -> Iterator[Check]:
    health = client.health()
    if not isinstance(health, dict) or "beat" not in health:
        raise Refused("not_maiterm", f"Another program answers at {client.url}. Run: maiterm up --port N")
    client.get("preferences/")  # refused if the server is of another version, or the token is no longer good
    yield Check("ok", "server", f"maiterm {health['version']} at {client.url}")
    if health["beat"] == "stopped":
        yield Check("problem", "beat", "The scheduler has stopped, so nothing comes due. Run: maiterm restart")
    else:
        yield Check(
            "ok", "beat", "The scheduler is starting." if health["beat"] == "starting" else "The scheduler runs."
        )


def _host(home: Home) -> Check:
    try:
        state = machine.host_state(home)
    except Refused:
        return Check("problem", "host", "This machine's terminal host is not running. Run: maiterm restart")
    if state["version"] != __version__:
        return Check("problem", "host", f"It runs {state['version']} and this is {__version__}. Run: maiterm restart")
    if not state["online"]:
        return Check("problem", "host", "This machine's terminal host has no link to the server. Run: maiterm restart")
    return Check("ok", "host", "This machine's terminal host is connected.")


def _other_hosts(client: Client) -> Iterator[Check]:
    for host in client.pages("hosts/"):
        if not host["online"]:
            yield Check("note", "host", f"{host['name']} is away, so messages for its tabs wait.")
        elif host["version"] != __version__:
            yield Check("note", "host", f"{host['name']} runs {host['version']}. Upgrade maiterm there.")


def _messages(home: Home, client: Client) -> Iterator[Check]:
    held = [message for message in client.pages("messages/", state="due") if message["held_by"]]
    unconfirmed = [each for each in client.pages("messages/", state="unconfirmed") if "dismiss" in each["controls"]]
    if not (held or unconfirmed):
        yield Check("ok", "messages", "None is held.")
    names = {tab["id"]: tab["name"] for tab in client.pages("tabs/")}
    paste = TerminalPreferences.load(home).label("paste") or "A click on the status line"
    for message in held + unconfirmed:
        what = f"Tab {message['tab']} ({names.get(message['tab'], 'closed')}), “{shorten(message['text'], 40)}”."
        advice = f"{paste} in that tab pastes it for you to submit." if message["hold"] == Hold.UNRECOGNISED else ""
        advice = "See: maiterm decisions" if message in unconfirmed else advice
        yield Check("note", "message", f"{what} {message['progress']} {advice}".strip())
