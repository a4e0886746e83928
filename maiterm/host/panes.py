"""What the host does to an agent's pane. Every command names the pane by its id: a session may have others."""

import asyncio
import re
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from maiterm.host.runtimes.keys import ENTER
from maiterm.host.tabs import AGENT_OPTION, Pane, Tab
from maiterm.host.tmux import Tmux, TmuxFailed, TmuxSilent

DEFAULT_SIZE = (120, 40)
LAST_LINES = 1000
STATUS_TRIES = 100
# Set by the command that pastes, so it is right whenever the host dies. Setting an option would redraw every client.
PIECES_VARIABLE = "MAITERM_PIECES_PASTED"

# tmux 3.3 crashes, with every agent in it, when a client comes to or leaves a dead pane that had asked for focus
# events. A reset withdraws that request. It also clears the screen, so the last output is first copied to a buffer.
_RESET = "send-keys -R"
_CLOCK_OPTION = "@maiterm_clock"  # a format can tell the time only by expanding an option
_NOT_YET = "running"  # a capture always ends in a line break, so it cannot be this

_BLANK_END = re.compile(r"(?:\s|\x1b\[[0-9;:]*m|Pane is dead \(.*\))*\Z")


@dataclass(frozen=True)
class Remains:
    """What an agent left in its pane."""

    output: str
    status: int | None
    signal: int | None

    @property
    def code(self) -> int:
        """As a shell would give it."""
        return 128 + self.signal if self.signal else self.status or 0

    @property
    def quit(self) -> bool:
        return self.code in (0, 128 + signal.SIGINT)

    def __str__(self) -> str:
        return f"was killed by signal {self.signal}" if self.signal else f"exited with status {self.status}"


@dataclass(frozen=True)
class Permit:
    """How long a look at the screen may be acted on: until a second comes, or someone presses another key."""

    until: int = 0
    last_key_at: int = 0


def is_ours(tab: Tab) -> str:
    """A tmux condition: the target is this tab's pane, and not one of a later server that has the same id."""
    return f"#{{==:#{{{AGENT_OPTION}}},{tab.key}}}"


async def spawn(tmux: Tmux, tab: Tab, argv: Sequence[str], size: Sequence[int]) -> Pane:
    """Start `argv` in the tab's pane if it still has one, so that whoever is attached stays, or in a new session.

    A start that tmux did not answer may have happened, so it is not made again.
    """
    if tab.pane is not None:
        with _going_on_if_refused():
            if await tmux.ask("display-message", "-p", "-t", tab.pane.id, is_ours(tab)) == "1\n":
                return await _start(tmux, tab, tab.pane.id, ["respawn-pane", "-k", "-t", tab.pane.id, "--", *argv])
    create = ["new-session", "-d", "-s", tab.session, "-x", str(size[0]), "-y", str(size[1]), "--", *argv]
    with _going_on_if_refused():
        return await _start(tmux, tab, f"={tab.session}:", create)
    # A side pane has kept the session alive, or the tmux server was just leaving with its last session.
    await remove(tmux, tab)
    return await _start(tmux, tab, f"={tab.session}:", create)


@contextmanager
def _going_on_if_refused() -> Iterator[None]:
    try:
        yield
    except TmuxSilent:
        raise
    except TmuxFailed:
        pass


async def _start(tmux: Tmux, tab: Tab, target: str, command: Sequence[str]) -> Pane:
    keep_output = f"capture-pane -e -J -S -{LAST_LINES} -b {_last_output(tab.key)}"
    detach = f"if-shell -F '#{{session_attached}}' 'detach-client -s ={tab.session}'"
    started = await tmux.batch(
        command,
        ["set-buffer", "-b", _last_output(tab.key), _NOT_YET],
        ["set-option", "-p", "-t", target, "remain-on-exit", "on"],
        ["set-option", "-p", "-t", target, AGENT_OPTION, tab.key],
        ["set-option", "-p", "-t", target, _CLOCK_OPTION, "%s"],
        ["set-hook", "-p", "-t", target, "pane-died", f"{keep_output} ; {_RESET} ; {detach}"],
        # Some agents draw their box before they are ready, and say that they are through the title.
        ["select-pane", "-t", target, "-T", ""],
        ["clear-history", "-t", target],
        ["display-message", "-p", "-t", target, "#{pane_id} #{pane_pid}"],
    )
    pane, pid = started.split()
    return Pane(pane, int(pid))


async def keep_attached(tmux: Tmux, pane: Pane) -> None:
    """Do not send the people who are watching back to their shells when this agent ends."""
    with suppress(TmuxFailed):
        await tmux.run("set-hook", "-p", "-t", pane.id, "pane-died", _RESET)


async def remove(tmux: Tmux, tab: Tab) -> None:
    if tab.pane is not None:
        with suppress(TmuxFailed):  # tmux may have missed the exit, and not run the hook
            await tmux.run("if-shell", "-F", "-t", tab.pane.id, is_ours(tab), f"{_RESET} -t {tab.pane.id}")
    with suppress(TmuxFailed):
        await tmux.batch(["kill-session", "-t", f"={tab.session}"], ["delete-buffer", "-b", _last_output(tab.key)])


def _last_output(key: str) -> str:
    return f"last-output-{key}"


async def remains(tmux: Tmux, pane_id: str, key: str) -> Remains | None:
    """For a pane whose process has ended. None if the pane has gone too."""
    columns = f"#{{{AGENT_OPTION}}},#{{pane_dead_status}},#{{pane_dead_signal}}"
    with suppress(TmuxFailed):
        for _ in range(STATUS_TRIES):
            output = await tmux.ask("show-buffer", "-b", _last_output(key))
            owner, status, number = (await tmux.ask("display-message", "-p", "-t", pane_id, columns)).strip().split(",")
            if owner != key:
                break
            if output != _NOT_YET:
                killed_by = None if status else _signal_number(number)
                return Remains(_without_blank_end(output), int(status) if status else None, killed_by)
            await collect_statuses(tmux)
            await asyncio.sleep(0.02)
    return None


async def collect_statuses(tmux: Tmux) -> None:
    """tmux can miss the signal of a pane's exit. The exit of any other child makes it look again."""
    await tmux.run("run-shell", "-b", "true")


def _signal_number(name: str) -> int:
    """tmux gives a number, a name, or before 3.3 nothing."""
    return int(name) if name.isdigit() else signal.Signals.__members__.get(f"SIG{name.upper()}", signal.SIGKILL)


def _without_blank_end(output: str) -> str:
    lines = output.split("\n")
    while lines and _BLANK_END.match(lines[-1]):
        lines.pop()
    return "\n".join(line.rstrip(" ") for line in lines)


async def paste(tmux: Tmux, tab: Tab, text: str, permit: Permit, piece: int = 1) -> bool:
    """`piece` is the number of `text` within its message, from 1."""
    buffer = f"maiterm-{tab.key}"
    commands = [f"paste-buffer -d -p -r -b {buffer}", f"set-environment -h {PIECES_VARIABLE} {piece}"]
    return await _if_it_takes_keys(tmux, tab, commands, permit, first=["load-buffer", "-b", buffer, "-"], stdin=text)


async def press_enter(tmux: Tmux, tab: Tab, permit: Permit) -> bool:
    """Or the key that the user has put in its place."""
    keys = "Enter" if tab.turn.submit_keys == ENTER else f"-H {tab.turn.submit_keys.encode().hex(' ')}"
    return await _if_it_takes_keys(tmux, tab, [f"send-keys {keys}"], permit)


async def press(tmux: Tmux, tab: Tab, key: str, permit: Permit) -> bool:
    """One character, or a key by tmux's name for it."""
    keys = key if re.fullmatch("[A-Z][A-Za-z-]+", key) else f"-H {key.encode().hex(' ')}"
    return await _if_it_takes_keys(tmux, tab, [f"send-keys {keys}"], permit)


async def pass_shift_enter(tmux: Tmux, pane: Pane, as_it_is: bool) -> None:
    """tmux.conf turns it into a line feed, which would leave a user who submits with it no way to."""
    with suppress(TmuxFailed):
        await tmux.run("set-option", "-p", "-t", pane.id, "@maiterm_shift_enter", str(int(as_it_is)))


async def _if_it_takes_keys(
    tmux: Tmux, tab: Tab, commands: Sequence[str], permit: Permit, *, first: Sequence[str] = (), stdin: str = ""
) -> bool:
    """False if no key was sent. tmux itself makes the last checks, in the command that acts.

    In copy mode a paste loses its brackets, and its line ends act as keys. A key that someone pressed since the
    caller's look may have begun a draft, unless it went to a side pane.
    """
    if tab.pane is None:
        return False
    in_time = f"#{{e|<:#{{T:{_CLOCK_OPTION}}},{permit.until}}}"
    no_new_key = f"#{{?pane_active,#{{==:#{{session_activity}},{permit.last_key_at}}},1}}"
    permitted = f"#{{&&:{in_time},{no_new_key}}}"
    able = f"#{{?pane_in_mode,0,#{{?pane_dead,0,#{{&&:{is_ours(tab)},{permitted}}}}}}}"
    aimed = [command.replace(" ", f" -t {tab.pane.id} ", 1) for command in commands]
    action = " ; ".join([*aimed, "display-message -p typed"])  # one that fails drops those after it
    check = ["if-shell", "-F", "-t", tab.pane.id, able, action, "display-message -p declined"]
    said = await tmux.batch(*filter(None, [first, check]), stdin=stdin)
    if said not in ("typed\n", "declined\n"):  # a tmux that is told to end does so with status 0
        raise TmuxSilent("tmux stopped before it said whether it had sent the keys.")
    return said == "typed\n"


async def leave_copy_mode(tmux: Tmux, pane: Pane) -> None:
    await tmux.run("copy-mode", "-q", "-t", pane.id)
