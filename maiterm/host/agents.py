"""Starting and stopping a tab's agent, and keeping the server told of its state. Callers hold the tab's lock."""

import asyncio
import secrets
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from maiterm.common import local_wire, wire
from maiterm.common.errors import Refused, Unavailable
from maiterm.common.home import Home
from maiterm.common.protocol import MCP_PATH, AgentState
from maiterm.host import (
    environments,
    faults,
    gate,
    hook,
    launcher,
    leftovers,
    panes,
    places,
    processes,
    proxies,
    receipts,
    screens,
)
from maiterm.host.halts import Halts
from maiterm.host.link import Link
from maiterm.host.local import SOCKET_NAME
from maiterm.host.runtimes import keys
from maiterm.host.runtimes.base import Box, Launch, Runtime
from maiterm.host.sights import Sights
from maiterm.host.sockets import socket_path
from maiterm.host.tabs import Tab, Tabs
from maiterm.host.tmux import Tmux, TmuxFailed
from maiterm.host.turns import Turn

PLAN_SECONDS = 30
ENDINGS_KEPT = 20


@dataclass(frozen=True)
class Ending:
    """What `run` and `attach` show when the agent has gone."""

    summary: str
    output: str = ""
    code: int = 0


def mcp_url(home: Home) -> str:
    if (connection := home.connection()) is None:
        raise Unavailable("offline", "No server is known here. Start one with `maiterm up`.")
    return connection.url.rstrip("/") + MCP_PATH


def check_settings(runtime: Runtime, launch: Launch) -> None:
    """Raises what a start would, for settings of the user's that maiterm cannot work with."""
    runtime.submit_keys(launch)
    proxies.exemption(runtime, launch)


def _script(path: str, *options: str) -> list[str]:
    """A change to the hook's command makes Codex ask every user to trust it again."""
    return [sys.executable, "-I", "-S", *options, path]


class Agents:
    def __init__(self, home: Home, link: Link, tmux: Tmux, tabs: Tabs) -> None:
        self.endings: dict[str, Ending] = {}
        self.hear_spooled_hooks: Callable[[Tab], None] = lambda tab: None
        self.sights = Sights()
        self.halts = Halts(link, self.sights)
        self._home = home
        self._link = link
        self._tmux = tmux
        self._tabs = tabs
        self._plans: dict[str, tuple[local_wire.Plan, asyncio.Event]] = {}

    async def start(
        self,
        tab: Tab,
        *,
        environment: dict[str, str],
        arguments: Sequence[str],
        resume: str = "",
        fork: bool = False,
        size: Sequence[int] = panes.DEFAULT_SIZE,
    ) -> None:
        tab.record.launch = ticket = secrets.token_hex(8)
        try:
            taken = asyncio.Event()
            launch = self._launch(tab, environment, arguments, resume, fork)
            turn = Turn(
                submit_keys=tab.runtime.submit_keys(launch), ready_at=None if tab.runtime.announces_start else 0
            )
            self._plans[ticket] = self._plan(tab, launch), taken
            tab.environment, tab.turn, tab.record.briefing_owed = environment, turn, False
            tab.save()
            tab.turn.save(tab.files)
            self.set_state(tab, AgentState.STARTING)
            argv = [*_script(launcher.__file__, "-X", "utf8"), str(socket_path(self._home, SOCKET_NAME)), ticket]
            tab.pane = await panes.spawn(self._tmux, tab, argv, size)
            await panes.pass_shift_enter(self._tmux, tab.pane, turn.submit_keys == keys.SHIFT_ENTER)
            async with asyncio.timeout(PLAN_SECONDS):
                await taken.wait()
        except Exception as error:
            tab.record.launch = ""
            self.set_state(tab, AgentState.EXITED)
            await self.remove_terminal(tab)
            if isinstance(error, Refused):
                raise
            raise Refused("launch_failed", f"The agent could not be started: {str(error) or 'no answer'}.") from error
        finally:
            self._plans.pop(ticket, None)
        self.endings.pop(tab.key, None)
        self._tabs.changed()

    def check_settings(self, tab: Tab, environment: dict[str, str]) -> None:
        check_settings(tab.runtime, self._launch(tab, environment, tab.record.flags))

    async def follow_keys(self, tab: Tab) -> None:
        """Raises `Refused` if the running agent has lost its key for submitting."""
        if tab.runtime.reloads_keys:
            before, launch = tab.turn.submit_keys, self._launch(tab, tab.record.variables, tab.record.flags)
            tab.turn.submit_keys = tab.runtime.submit_keys(launch)
            if tab.pane and tab.turn.submit_keys != before:
                await panes.pass_shift_enter(self._tmux, tab.pane, tab.turn.submit_keys == keys.SHIFT_ENTER)

    def _launch(
        self, tab: Tab, environment: dict[str, str], arguments: Sequence[str], resume: str = "", fork: bool = False
    ) -> Launch:
        return Launch(
            executable=tab.record.executable,
            arguments=arguments,
            folder=Path(tab.record.working_folder),
            environment=environment | environments.identity(tab),
            mcp_url=mcp_url(self._home),
            hook_command=_script(hook.__file__),
            files=tab.files,
            resume=resume,
            fork=fork,
            first_folder=Path(tab.record.folder) if tab.record.session_folder else None,
        )

    def _plan(self, tab: Tab, launch: Launch) -> local_wire.Plan:
        command = tab.runtime.command(launch)
        return {
            "argv": command.argv,
            "environment": {**launch.environment, **proxies.exemption(tab.runtime, launch), **command.environment},
            "folder": str(launch.folder),
            "umask": tab.record.umask,
        }

    async def hand_over_plan(self, *, ticket: str) -> local_wire.Plan:
        """For launcher.py, once."""
        if ticket not in self._plans:
            raise Refused("gone", "That launch is over.")
        plan, taken = self._plans.pop(ticket)
        taken.set()
        return plan

    async def stop(self, tab: Tab) -> None:
        """End the agent on purpose. Its pane stays, with whoever is attached to it."""
        if not tab.record.launch:
            return
        if tab.pane is not None and not tab.pane.dead:
            await panes.keep_attached(self._tmux, tab.pane)
            await processes.end_group(tab.pane.pid)
            with suppress(TmuxFailed):
                await panes.collect_statuses(self._tmux)
        self.note_exit(tab)

    def note_exit(self, tab: Tab) -> None:
        self.hear_spooled_hooks(tab)  # its last words may hold a receipt, or a new session id
        receipts.conclude(self._link, tab, receipts.verdicts(tab))
        for reference in list(tab.turn.awaited):
            receipts.give_up(self._link, tab, reference, "The agent exited before it confirmed the message.")
        leftovers.forget(self._link, tab)
        places.catch_up(self._link, tab)
        self.set_trouble(tab, "")
        tab.record.launch, tab.turn = "", Turn()
        tab.states.set(AgentState.EXITED)  # the caller tells the server, in its own way
        tab.pane = tab.pane and replace(tab.pane, dead=True)
        tab.turn.save(tab.files)
        tab.save_if_possible()
        self._tabs.changed()

    def note_ending(self, tab: Tab, ending: Ending) -> None:
        self.endings[tab.key] = ending
        for key in list(self.endings)[:-ENDINGS_KEPT]:
            del self.endings[key]

    async def remove_terminal(self, tab: Tab) -> None:
        await panes.remove(self._tmux, tab)
        tab.pane = None
        self._tabs.changed()

    async def discard(self, tab: Tab) -> None:
        await self.stop(tab)
        await self.remove_terminal(tab)
        self._tabs.forget(tab)

    async def take_over(self, tab: Tab, tab_id: int) -> None:
        """Give this terminal to the older tab whose session it has resumed."""
        older = self._tabs.get(tab_id)
        tab.record.tab, tab.record.prompted, tab.outdated_rows = tab_id, True, self._link.rows(wire.TABS)
        tab.save_if_possible()
        self._link.report(wire.tab_report(tab=tab_id, agent=tab.agent))
        if older is not None:
            self._tabs.forget(older)
            await panes.remove(self._tmux, older)
        self._tabs.changed()

    async def observe(self, tab: Tab) -> screens.Look:
        """Look at the agent, and pass on what that shows. This needs no lock."""
        turn, began = tab.turn, time.monotonic()
        look = await screens.look(self._tmux, tab)
        if tab.running and tab.turn is turn and not look.dead:
            if not turn.up and look.reading.box in (Box.EMPTY, Box.DRAFT):
                turn.up, turn.up_at = True, began
            state = gate.agent_state(look, turn, now=time.monotonic())
            if turn.awaited and look.reading.box is Box.EMPTY:
                turn.refusal = look.reading.refusal or turn.refusal
            if state is AgentState.DIALOG:
                turn.no_dialog_at = max(turn.no_dialog_at, began)  # it has come, so from here on the screen tells
            elif state is AgentState.IDLE:
                turn.state, turn.in_turn = state, False  # no hook tells of Esc or a denial
                if not turn.awaited:  # until then, what shows is the end of the turn before
                    faults.notice(tab, look.reading)
            self.set_state(tab, state)
            self.sights.note(tab, look, at=began)
        return look

    def set_state(self, tab: Tab, state: AgentState) -> None:
        if state is not tab.agent:
            tab.agent_since = time.monotonic()
            if tab.agent is not AgentState.EXITED:  # as one that outlived the last host is, until it is looked at
                tab.turn.enter(state, after=tab.agent)
                tab.turn.save(tab.files)
            tab.states.set(state)
            tab.stirred.set()
            self._link.report(wire.tab_report(tab=tab.id, agent=state))

    def set_trouble(self, tab: Tab, detail: str) -> None:
        if detail != tab.turn.trouble:
            tab.turn.trouble = detail
            tab.turn.save(tab.files)
            self._link.report(wire.message_trouble(id=tab.turn.woken_by, detail=detail))
