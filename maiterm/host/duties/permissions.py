"""Holds a hook that asks for permission while its card is up, and hands it the answer.

An answer goes to the one hook process that asked, and never as a key, so it cannot reach another request.
"""

import asyncio
import json
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from maiterm.common import limits, local_wire, lookup_wire, wire
from maiterm.common.errors import Refused
from maiterm.common.protocol import PLAN_TOOL, QUESTION_TOOL, AgentState
from maiterm.host import hook, processes
from maiterm.host.answers import Answers
from maiterm.host.daemon import Host
from maiterm.host.runtimes.base import Dialog
from maiterm.host.screens import Look
from maiterm.host.tabs import Tab
from maiterm.host.tmux import TmuxFailed

QUICK_LOOK_SECONDS, LOOK_SECONDS = 0.2, 1.0
DRAW_SECONDS = 10  # after which a hook of the user's must have answered
AT_THE_TERMINAL_SECONDS = 30
HIDDEN_SECONDS = 570  # Codex gives a hook 600
POLL_SECONDS = hook.ASKING_SILENCE_SECONDS / 4
COLLECT_SECONDS = 3
CONTEST_SECONDS = 5  # no CLI says which of two answers it took
_PRESS_A_KEY = "The agent asks for permission. Press any key to answer here, or answer its card."


@dataclass(eq=False)
class Wait:
    tab: Tab
    pid: int
    payload: dict[str, Any]
    dialog: Dialog
    key: str = field(default_factory=lambda: secrets.token_hex(16))
    began: float = field(default_factory=time.monotonic)
    output: str = ""
    over: asyncio.Event = field(default_factory=asyncio.Event)
    collected: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def age(self) -> float:
        return time.monotonic() - self.began


async def run(host: Host) -> None:
    host.link.report(wire.permission_closed())  # a hook does not outlast the host that it asked
    async with asyncio.TaskGroup() as tasks:
        permissions, answers = Permissions(host, tasks), Answers(host.link)
        host.local.handle(local_wire.permission, permissions.poll)
        answers.handle(lookup_wire.verdict, permissions.verdict)
        await answers.run()


class Permissions:
    def __init__(self, host: Host, tasks: asyncio.TaskGroup) -> None:
        self._host = host
        self._tasks = tasks
        self._waits: dict[tuple[int, float], Wait] = {}

    async def poll(self, *, key: str, pid: int, at: float, call: local_wire.HookCall | None) -> local_wire.HookOutput:
        """With no `output` in the answer, the hook asks again. Only its first request has the `call`."""
        if call and (tab := self._host.tabs.by_key(key)) and call["launch"] == tab.record.launch:
            self._begin(tab, (pid, at), call["payload"])
        if (wait := self._waits.get((pid, at))) is None:
            return {"output": ""}
        if not await _happens(wait.over, POLL_SECONDS):
            return {}
        wait.collected.set()
        return {"output": wait.output}

    async def verdict(self, *, key: str, allow: bool, reason: str, answers: list[str]) -> lookup_wire.Taken:
        if (wait := next((each for each in self._waits.values() if each.key == key), None)) is None:
            return {"taken": False}
        if not (await self._look(wait) and wait.tab.agent is AgentState.DIALOG) or wait.over.is_set():
            wait.over.set()
            return {"taken": False}
        wait.output = _output(wait.payload, allow=allow, reason=reason, answers=answers)
        wait.over.set()
        if not (taken := await _happens(wait.collected, COLLECT_SECONDS)):
            wait.output = ""  # the human is told that it was not used, so a hook that comes late must not get it
        look = await self._look(wait, hook_needed=False)
        return {"taken": taken, "contested": bool(look and look.has_keyboard and look.quiet_seconds < CONTEST_SECONDS)}

    def _begin(self, tab: Tab, name: tuple[int, float], payload: dict[str, Any]) -> None:
        record = tab.record
        dialog = tab.runtime.dialog(record.flags, folder=Path(record.working_folder), environment=record.variables)
        if dialog is None:
            return
        for earlier in self._waits.values() if dialog is Dialog.BESIDE_HOOK else ():
            # Its agent has gone on, so it was answered in the terminal, of which no hook tells.
            if earlier.tab is tab and earlier.payload.get("agent_id") == payload.get("agent_id"):
                earlier.over.set()
        self._waits[name] = Wait(tab, name[0], payload, dialog)
        self._tasks.create_task(self._attend(name))

    async def _attend(self, name: tuple[int, float]) -> None:
        wait = self._waits[name]
        tab, hides = wait.tab, wait.dialog is Dialog.AFTER_HOOK
        tab.asking += 1
        tab.dialog_withheld += hides
        try:
            with suppress(Refused):
                await (self._in_place_of_dialog(wait) if hides else self._beside_dialog(wait))
        finally:
            tab.asking -= 1
            tab.dialog_withheld -= hides
            if hides and not wait.output and tab.running:  # the dialog is drawn now, so nothing may be typed
                tab.turn.state, tab.turn.state_at = AgentState.DIALOG, time.monotonic()
            wait.over.set()
            tab.stirred.set()
            self._host.link.report(wire.permission_closed(key=wait.key))
        await _happens(wait.collected, COLLECT_SECONDS)
        del self._waits[name]
        await self._look(wait)

    async def _beside_dialog(self, wait: Wait) -> None:
        seen, rung = False, None
        while not wait.over.is_set() and (look := await self._look(wait)):
            if wait.tab.agent is AgentState.DIALOG:
                seen, ring = True, not look.has_keyboard or wait.age >= AT_THE_TERMINAL_SECONDS
                if rung not in (ring, True) and self._host.link.online.is_set():
                    await self._open_card(wait, ring=ring)
                    rung = ring
            elif seen or wait.age > DRAW_SECONDS:
                return
            await _happens(wait.over, LOOK_SECONDS if seen else QUICK_LOOK_SECONDS)

    async def _in_place_of_dialog(self, wait: Wait) -> None:
        """The terminal has no dialog meanwhile, so this gives way to anyone who is there, or comes."""
        first = await self._look(wait)
        if first is None or (first.has_keyboard and first.quiet_seconds < AT_THE_TERMINAL_SECONDS):
            return
        await self._open_card(wait, ring=True)
        if first.has_keyboard and wait.tab.pane:
            with suppress(TmuxFailed):
                await self._host.tmux.run("display-message", "-d", "0", "-t", wait.tab.pane.id, _PRESS_A_KEY)
        while not await _happens(wait.over, LOOK_SECONDS) and (look := await self._look(wait)):
            if look.last_key_at != first.last_key_at or wait.age > HIDDEN_SECONDS:
                return
            if not self._host.link.online.is_set():
                return

    async def _open_card(self, wait: Wait, *, ring: bool) -> None:
        """The hook leaves out an input that is very large."""
        text = json.dumps(wait.payload["tool_input"]) if "tool_input" in wait.payload else ""
        tool, text = str(wait.payload.get("tool_name", "")), text if len(text) <= 4 * limits.DETAIL.size else ""
        await self._host.link.request(
            wire.permission_open(tab=wait.tab.id, key=wait.key, tool=tool, input=text, ring=ring)
        )

    async def _look(self, wait: Wait, *, hook_needed: bool = True) -> Look | None:
        """None once the hook or the agent has gone."""
        with suppress(TmuxFailed):
            look = await self._host.agents.observe(wait.tab)
            return look if (processes.is_alive(wait.pid) or not hook_needed) and not look.dead else None
        return None


async def _happens(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()


def _output(payload: dict[str, Any], *, allow: bool, reason: str, answers: list[str]) -> str:
    decision: dict[str, Any] = {"behavior": "allow" if allow else "deny"}
    given = payload.get("tool_input", {})
    if not allow:
        decision["message"] = f"The user denied this, and said: {reason}" if reason else "The user denied this."
    elif payload.get("tool_name") == QUESTION_TOOL and answers:
        asked = (each["question"] for each in given["questions"])
        decision["updatedInput"] = given | {"answers": dict(zip(asked, answers, strict=True))}
    elif payload.get("tool_name") == PLAN_TOOL:  # a bare allow is ignored there
        decision["updatedInput"] = given
    return json.dumps({"hookSpecificOutput": {"hookEventName": hook.ASKING_HOOK, "decision": decision}})
