"""Hears the agents' hooks, live or from the spool that they fill while the host is away."""

import asyncio
import json
import logging
from collections import deque
from contextlib import suppress

from maiterm.common import local_wire, wire
from maiterm.common.errors import Refused
from maiterm.common.home import write_private
from maiterm.common.protocol import REFERENCE, AgentState
from maiterm.host import hook
from maiterm.host.daemon import Host
from maiterm.host.runtimes.base import Event, EventKind, Payload
from maiterm.host.tabs import Tab
from maiterm.host.tmux import TmuxFailed

logger = logging.getLogger(__name__)

# Well inside the time that the hook itself waits.
SERVER_SECONDS = hook.REPLY_SECONDS * 0.75
SWEEP_SECONDS = 5

Call = local_wire.HookCall


async def run(host: Host) -> None:
    hooks = Hooks(host)
    host.local.handle(local_wire.hook, hooks.answer)
    host.agents.hear_spooled_hooks = hooks.drain
    while True:
        # Again and again, since a hook also spools when a running host is slow to answer.
        for tab in host.tabs:
            hooks.drain(tab)
        await asyncio.sleep(SWEEP_SECONDS)


class Hooks:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._heard: deque[tuple[str, float]] = deque(maxlen=1000)
        self._strangers: deque[str] = deque(maxlen=100)
        self._announcing: dict[Tab, asyncio.Task[None]] = {}

    async def answer(self, *, key: str, call: Call, reply: bool) -> local_wire.HookOutput:
        """With no `output` in the answer, the hook prints what it was given last time."""
        tab = self._host.tabs.by_key(key)
        if tab is None or (event := _translate(tab, call["payload"])) is None:
            return {"output": ""}
        self.drain(tab)
        await self._spot_a_stranger(tab, event)
        if not (self._hear(tab, call, event) and reply and event.takes_briefing and tab.record.briefing_owed):
            return {"output": ""}
        with suppress(Refused, TimeoutError):
            async with asyncio.timeout(SERVER_SECONDS):
                return {"output": await self._brief(tab, event, call["payload"])}
        return {}

    def drain(self, tab: Tab) -> None:
        for path in sorted((tab.files / hook.SPOOL_FOLDER).glob("*.json")):
            with suppress(OSError, ValueError, KeyError):
                call = json.loads(path.read_text())
                if event := _translate(tab, call["payload"]):
                    self._hear(tab, call, event)
            path.unlink(missing_ok=True)

    async def _spot_a_stranger(self, tab: Tab, event: Event) -> None:
        """An agent that this one runs as a tool inherits the tab's identity. Its session begins in mid-turn."""
        known = tab.record.session_id
        if event.kind is EventKind.SESSION and known and event.session_id not in ("", known):
            if tab.turn.state is not AgentState.IDLE:
                with suppress(TmuxFailed):
                    await self._host.agents.observe(tab)  # Esc ends a turn with no hook
            if tab.turn.state is not AgentState.IDLE and tab.agent is AgentState.BUSY:
                self._strangers.append(event.session_id)

    def _hear(self, tab: Tab, call: Call, event: Event) -> bool:
        """True if this is news of the agent that runs in the tab now."""
        if (tab.key, call["at"]) in self._heard:  # a hook that tired of waiting has also spooled its call
            return False
        self._heard.append((tab.key, call["at"]))
        self._pass_on_receipts(tab, event)
        if event.session_id in self._strangers and event.session_id != tab.record.session_id:
            return False
        if todos := event.todos:
            session = event.session_id or tab.record.session_id
            self._host.link.report(wire.tab_todos(tab=tab.id, session_id=session, items=todos.items, whole=todos.whole))
        if call["launch"] != tab.record.launch:
            return False
        self._note_session(tab, event)
        tab.turn.hear(event, at=call["at"], interlock=call["interlock"])
        if tab.turn.state_at == call["at"]:
            self._host.agents.set_state(tab, tab.turn.state)
        tab.turn.save(tab.files)
        tab.stirred.set()
        return True

    def _note_session(self, tab: Tab, event: Event) -> None:
        record = tab.record
        before = record.session_id, record.prompted, record.briefing_owed
        # An agent that is leaving names the session that it leaves, which after /clear is no longer the tab's.
        named = event.kind is not EventKind.SESSION_ENDED and tab.runtime.valid_session(event.session_id)
        if named and event.session_id != record.session_id:
            record.session_id, record.prompted = event.session_id, False
            self._announcing[tab] = asyncio.create_task(self._announce_session(tab))
        record.prompted |= event.kind is EventKind.PROMPT
        record.briefing_owed |= event.needs_briefing
        if (record.session_id, record.prompted, record.briefing_owed) != before:
            tab.save_if_possible()

    async def _announce_session(self, tab: Tab) -> None:
        session = tab.record.session_id
        answer = await self._host.link.report_and_wait(wire.tab_session(tab=tab.id, session_id=session), seconds=60)
        self._announcing.pop(tab, None)
        if answer.get("tab", tab.id) != tab.id:
            await self._host.agents.take_over(tab, answer["tab"])

    def _pass_on_receipts(self, tab: Tab, event: Event) -> None:
        if references := sorted(set(REFERENCE.findall(event.prompt))):
            self._host.link.report(wire.message_received(tab=tab.id, references=references))
            for reference in references:
                tab.turn.awaited.pop(reference, None)

    async def _brief(self, tab: Tab, event: Event, payload: Payload) -> str:
        if announcing := self._announcing.get(tab):
            await asyncio.shield(announcing)  # a resumed session may bring another tab's tasks with it
        text = (await self._host.link.request(wire.tab_briefing(tab=tab.id)))["text"]
        output = tab.runtime.briefing_output(payload, text) if text else ""
        tab.record.briefing_owed = False
        tab.save_if_possible()
        if event.needs_briefing:
            with suppress(OSError):
                write_private(tab.files / hook.REPLIES_FILE, json.dumps({payload.get("hook_event_name"): output}))
        return output


def _translate(tab: Tab, payload: Payload) -> Event | None:
    try:
        return tab.runtime.event(payload, environment=tab.record.variables)
    except Exception:  # the payload is the agent's, and the runtime may be a user's
        logger.exception("The %s runtime could not read a hook's payload.", tab.record.runtime)
        return None
