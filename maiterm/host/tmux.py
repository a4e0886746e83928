"""The private tmux server."""

import asyncio
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from maiterm.common.environment import scrubbed
from maiterm.common.errors import Unavailable
from maiterm.common.home import Home
from maiterm.host import tmux_socket
from maiterm.host.sockets import socket_path

CONFIGURATION = Path(__file__).with_name("tmux.conf")
ANSWER_SECONDS = 10
SUSPEND_STATUS = 75  # tmux.conf has a client end with this at Ctrl-Z

# A server started at login has a bare PATH.
_USUAL_FOLDERS = ("/opt/homebrew/bin", "/usr/local/bin", "/home/linuxbrew/.linuxbrew/bin")


class TmuxFailed(Unavailable):
    def __init__(self, message: str) -> None:
        super().__init__("tmux_failed", message)


class TmuxSilent(TmuxFailed):
    """tmux did not say whether it acted, so keys may have been typed."""


class TmuxDied(TmuxFailed):
    """Its server went away, with every pane, perhaps after it had carried out the command."""


class TmuxLost(TmuxFailed):
    """tmux and its agents run, out of reach."""


def find_tmux() -> str:
    found = shutil.which("tmux", path=os.pathsep.join([*os.get_exec_path(), *_USUAL_FOLDERS]))
    if found is None:
        raise TmuxFailed("tmux is not installed. Install it (`apt install tmux`, `brew install tmux`) and try again.")
    return found


def check_tmux() -> None:
    said = subprocess.run([find_tmux(), "-V"], stdin=subprocess.DEVNULL, capture_output=True, text=True).stdout
    # Builds from source, and OpenBSD's, give no release number.
    if (found := re.match(r"tmux (\d+)\.(\d+)", said)) and (int(found[1]), int(found[2])) < (3, 2):
        raise TmuxFailed(f"{said.strip()} is too old. Install tmux 3.2 or later.")


class Tmux:
    def __init__(self, home: Home) -> None:
        self._home = home

    @property
    def socket(self) -> Path:
        return socket_path(self._home, "tmux.sock")

    def command_line(self, *commands: Sequence[str]) -> list[str]:
        if unreachable := tmux_socket.restore(self.socket):
            advice = f"End process {unreachable[0]}, which stops its agents, then run: maiterm resume --all"
            raise TmuxLost(f"{self.socket} was removed, and tmux did not make it again. {advice}")
        line = [find_tmux(), "-u", "-S", str(self.socket), "-f", str(CONFIGURATION)]
        for command in commands:
            # tmux takes a final semicolon in any argument for the end of the command.
            line += [word[:-1] + r"\;" if word.endswith(";") else word for word in command] + [";"]
        return line[:-1]

    async def run(self, *words: str, stdin: str = "") -> str:
        return await self.batch(words, stdin=stdin)

    async def ask(self, *words: str) -> str:
        """For a command that changes nothing. An answer is also lost when the machine sleeps, so it asks twice."""
        with suppress(TmuxSilent):
            return await self.run(*words)
        return await self.run(*words)

    async def batch(self, *commands: Sequence[str], stdin: str = "") -> str:
        """Run commands in one go, with no output from any pane read between them, and return what they print."""
        try:
            client = await asyncio.create_subprocess_exec(
                *self.command_line(*commands),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.PIPE,
                env=scrubbed(),
                cwd="/",
                start_new_session=True,
            )
        except OSError as error:
            raise TmuxFailed(f"tmux could not be started: {error.strerror}.") from error
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                output, complaint = await client.communicate(stdin.encode())
        except TimeoutError:
            raise TmuxSilent(f"tmux did not answer within {ANSWER_SECONDS} s.") from None
        finally:
            if client.returncode is None:
                client.kill()
        if client.returncode != 0:
            said = complaint.decode(errors="replace").strip().partition("\n")[0]
            failure = TmuxDied if said.startswith("server exited") else TmuxFailed
            raise failure(f"tmux said: {said}.") if said else TmuxSilent("tmux stopped without a word.")
        return output.decode(errors="replace")


def literal(text: str) -> str:
    """Text for a place where tmux expands formats, and would run a `#(command)`."""
    return text.replace("#", "##")
