"""SSH tunnels between a server's machine and a host's: which ones this machine keeps, and how to call ssh."""

import json
import shlex
from contextlib import suppress

from maiterm.common.errors import Invalid, Refused
from maiterm.common.home import Home, write_private


def ssh_command(home: Home, destination: str, *options: str) -> list[str]:
    """Append the remote command to this."""
    if not destination or destination.startswith("-"):
        raise Invalid("invalid", f"“{destination}” is not an SSH destination. Give a name such as me@box.")
    with suppress(ValueError):
        if program := shlex.split(home.settings().get("MAITERM_SSH", "ssh")):
            return [*program, *options, "--", destination]
    raise Invalid("bad_setting", "MAITERM_SSH is not a command. Give one such as `ssh -F FILE`, or unset it.")


def tunnels(home: Home) -> dict[str, list[str]]:
    """The forwarding option to keep open to each destination."""
    try:
        return {destination: [*forward] for destination, forward in json.loads(home.tunnels_file.read_text()).items()}
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError, AttributeError):
        advice = "Delete it, and open each tunnel again with --ssh."
        raise Refused("damaged_file", f"{home.tunnels_file} is empty or damaged. {advice}") from None


def keep_tunnel(home: Home, destination: str, direction: str, *, listen: int, to: int) -> None:
    """`-L` listens here and leads to a server there; `-R` listens there and leads to the server here."""
    forward = [direction, f"127.0.0.1:{listen}:127.0.0.1:{to}"]
    write_private(home.tunnels_file, json.dumps(tunnels(home) | {destination: forward}))


def drop_tunnel(home: Home, destination: str) -> None:
    write_private(home.tunnels_file, json.dumps({key: way for key, way in tunnels(home).items() if key != destination}))
