"""The two ways through SSH: this machine joins a server there, or that machine joins the server here."""

import hashlib
import json
import os
import shlex
import socket
import subprocess
from typing import Any, NoReturn
from urllib.parse import urlsplit

from maiterm.cli import joining, server, terminal
from maiterm.common import local_wire, ssh
from maiterm.common.client import refuse_inside_agent
from maiterm.common.errors import Refused
from maiterm.common.home import Connection, Home
from maiterm.common.ports import free_port
from maiterm.common.text import shorten

_NOT_FOUND, _SSH_FAILED = 127, 255


def join_server_at(home: Home, destination: str) -> None:
    invited = _ask(home, destination, "invite", socket.gethostname())
    port = free_port()
    ssh.keep_tunnel(home.create(), destination, "-L", listen=port, to=invited["port"])
    url = f"http://127.0.0.1:{port}"
    home.save_connection(Connection(url, invited["operator_token"], invited["host_token"], joined=True))


def run_there(home: Home, place: str, *arguments: str) -> NoReturn:
    """Become `maiterm ARGUMENTS` at `place`, which is DESTINATION or DESTINATION:FOLDER, joined to our server."""
    refuse_inside_agent()
    destination, _, folder = place.partition(":")
    connection = server.ensure_running(home)
    # That machine may have a server of its own, or be lent to several, so each gets a data folder there.
    guest = hashlib.sha256(home.secret().encode()).hexdigest()[:12]
    lodged = _ask(home, destination, "lodge", guest)
    if not lodged["port"]:
        lodged = _ask(home, destination, "lodge", guest, "--accept", stdin=joining.invitation(home, destination))
    ssh.keep_tunnel(home, destination, "-R", listen=lodged["port"], to=urlsplit(connection.url).port or 80)
    terminal.ask(home, local_wire.tunnels())
    enter = f"cd -- {shlex.quote(folder.removeprefix('~/'))} && " if folder not in ("", "~") else ""
    variables = f"MAITERM_HOME={shlex.quote(lodged['home'])} {terminal.VIA_VARIABLE}={shlex.quote(destination)}"
    script = f"{enter}{variables} exec {shlex.join(['maiterm', *arguments])}"
    attended = os.isatty(0) and "--detach" not in arguments
    command = [*ssh.ssh_command(home, destination, "-tq" if attended else "-T"), _at_login(script)]
    os.execvp(command[0], command)


def _ask(home: Home, destination: str, *arguments: str, stdin: object = None) -> dict[str, Any]:
    """Run a step of `maiterm host` over there. Tokens travel on its standard input and output alone."""
    # The tunnel must reopen with nobody at the keyboard, so a login that needs a password is refused here too.
    remote = _at_login(f"exec {shlex.join(['maiterm', 'host', *arguments])}")
    command = [*ssh.ssh_command(home, destination, "-T", "-oBatchMode=yes"), remote]
    done = subprocess.run(command, input=json.dumps(stdin), capture_output=True, text=True, errors="replace")
    said = done.stderr.strip().rpartition("\n")[2].removeprefix("maiterm: ")
    if done.returncode == _NOT_FOUND:
        raise Refused("not_installed", f"maiterm is not installed on {destination}. Put it on the login PATH there.")
    if done.returncode == _SSH_FAILED:
        raise Refused("ssh_failed", f"Cannot log in to {destination} with no prompt ({said}). Set up an SSH key.")
    if done.returncode:
        raise Refused("failed_there", f"On {destination}: {said}")
    last_line = done.stdout.strip().rpartition("\n")[2]  # a login profile may print first
    try:
        reply: dict[str, Any] = json.loads(last_line)
        version = reply["version"]
    except (ValueError, KeyError, TypeError):
        advice = "Check that `maiterm --version` works in a login shell there."
        problem = f"{destination} said “{shorten(last_line, 80)}”, which is not maiterm's answer."
        raise Refused("failed_there", f"{problem} {advice}") from None
    joining.check_version(version, destination)
    return reply


def _at_login(script: str) -> str:
    """With the PATH and the credentials that the user has when they log in there, whichever their shell is."""
    return f'exec "$SHELL" -lc {shlex.quote(shlex.join(["exec", "sh", "-c", script]))}'
