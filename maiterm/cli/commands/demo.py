import asyncio
import os
import signal
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import click

from maiterm.cli import demo_shift, server, terminal
from maiterm.common import local_wire
from maiterm.common.browser import open_in_browser
from maiterm.common.client import Client, refuse_inside_agent
from maiterm.common.environment import scrubbed
from maiterm.common.errors import Refused
from maiterm.common.home import Home
from maiterm.common.ports import free_port
from maiterm.host.tmux import Tmux, TmuxFailed, check_tmux

PLAYS = Path(__file__).parent.parent / "plays"


@click.command("demo")
@click.option("--no-browser", is_flag=True, help="Print the sign-in link, but do not open it.")
@click.option("--port", type=click.IntRange(1, 65535), help="Serve on this port. Default: any that is free.")
def command(no_browser: bool, port: int | None = None) -> None:
    """Watch scripted agents work a project, in an installation that is thrown away afterwards."""
    refuse_inside_agent()
    check_tmux()
    for name in [name for name in os.environ if name.startswith("MAITERM_")]:
        del os.environ[name]  # the user's own database and data folder are not the demo's
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit(0))
    with tempfile.TemporaryDirectory(prefix="maiterm-demo-", ignore_cleanup_errors=True) as scratch:
        home = Home(Path(scratch).resolve() / "data")
        try:
            link = _stage(home, port or free_port())  # the user's real server may want the usual one
            click.echo(
                f"Scripted agents are at work, some on a shift. No model is involved.\nSign in (works once): {link}"
            )
            click.echo(f"To sit in one's terminal: MAITERM_HOME={home.path} maiterm attach scripted-api")
            click.echo("Ctrl-C stops the demo and deletes all of it.")
            if not no_browser:
                open_in_browser(link)
            with suppress(KeyboardInterrupt):
                signal.pause()
        finally:
            server.stop(home)
            with suppress(TmuxFailed):
                asyncio.run(Tmux(home).run("kill-server"))


def _stage(home: Home, port: int) -> str:
    folder = home.path.parent / "orchard"
    folder.mkdir()
    server.start_detached(home, "--port", str(port))
    try:
        demo_shift.start(home, folder)
    except Refused as refusal:
        click.echo(f"The demo has no shift. {refusal.message}")
    for play in sorted(PLAYS.glob("*.play")):
        terminal.ask(
            home,
            local_wire.run(
                runtime="demo",
                arguments=["--play", str(play)],
                name=f"scripted-{play.stem}",
                project="",
                folder=str(folder),
                environment=scrubbed(),
                umask=0o077,
                size=None,
            ),
        )
    return str(Client.connect(home).post("sign-in-links/", page="/admin/board/")["url"])
