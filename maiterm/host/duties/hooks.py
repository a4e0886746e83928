"""Hears the agents' hooks, live or from the spool that they fill while the host is away."""

import asyncio
import json
import logging
import time
from collections import deque
from contextlib import suppress
from typing import cast

from maiterm.common import local_wire, wire
from maiterm.common.errors import Refused
from maiterm.common.home import write_private
from maiterm.common.protocol import FRAME_END, AgentState
from maiterm.host import hook, places, receipts
from maiterm.host.daemon import Host
from maiterm.host.runtimes import files
from maiterm.host.runtimes.base import Event, EventKind, Payload
from maiterm.host.tabs import Tab
from maiterm.host.tmux import TmuxFailed

logger = logging.getLogger(__name__)

# Well inside the time that the hook itself waits.
SERVER_SECONDS = hook.REPLY_SECONDS * 0.75
SWEEP_SECONDS = 5
# The looks at the log for a prompt's fate. A verdict has to stand for two of them.
FIRST_LOOK_SECONDS, LONGEST_LOOK_SECONDS = 0.1, 2.0
UNDECIDED_SECONDS = 600
REASON_LOOKS, REASON_SECONDS = 10, 0.3

Call = local_wire.HookCall


async def run(host: Host) -> None:
    hooks = Hooks(host)
    host.local.handle(local_wire.hook, hooks.answer)
    host.agents.hear_spooled_hooks = hooks.drain
    while True:
        # Again and again, since a hook also spools when a running host is slow to answer.
        for tab in host.tabs:
            hooks.drain(tab)
            hooks.follow_prompts(tab)
        await asyncio.sleep(SWEEP_SECONDS)


class Hooks:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._heard: deque[tuple[str, float]] = deque(maxlen=1000)
        self._strangers: deque[str] = deque(maxlen=100)
        self._announcing: dict[Tab, asyncio.Task[None]] = {}
        self._following: dict[Tab, asyncio.Task[None]] = {}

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
        spooled = {path: files.read_object(path) for path in (tab.files / hook.SPOOL_FOLDER).glob("*.json")}
        # By the monotonic clock: the files are named by one that can be set back.
        for path in sorted(spooled, key=lambda path: at if isinstance(at := spooled[path].get("at"), float) else 0):
            with suppress(KeyError, TypeError):
                if event := _translate(tab, spooled[path]["payload"]):
                    self._hear(tab, cast(Call, spooled[path]), event)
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
        is_news = self._take_in(tab, call, event)
        # After the new state: to the server, an idle agent whose last message has arrived may be stalled.
        receipts.conclude(self._host.link, tab, receipts.unlogged(tab))
        return is_news

    def _take_in(self, tab: Tab, call: Call, event: Event) -> bool:
        if (tab.key, call["at"]) in self._heard:  # a hook that tired of waiting has also spooled its call
            return False
        self._heard.append((tab.key, call["at"]))
        stranger = event.session_id in self._strangers and event.session_id != tab.record.session_id
        if not stranger or FRAME_END.search(event.prompt):
            hear = receipts.hear if call["launch"] == tab.record.launch else receipts.hear_late
            hear(self._host.link, tab, event, log_size=call.get("log_size", 0))
            self.follow_prompts(tab)
        if stranger:
            return False
        if todos := event.todos:
            session = event.session_id or tab.record.session_id
            self._host.link.report(wire.tab_todos(tab=tab.id, session_id=session, items=todos.items, whole=todos.whole))
        if call["launch"] != tab.record.launch:
            return False
        self._note_session(tab, event)
        tab.turn.hear(event, at=call["at"], interlock=call["interlock"])
        if event.session_id:
            tab.turn.named_at = time.time() - (time.monotonic() - call["at"])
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
        if named and event.session_id not in tab.turn.sessions:
            tab.turn.sessions.append(event.session_id)
        if event.session_id or event.kind in (EventKind.TURN_ENDED, EventKind.SESSION_ENDED):
            places.note_folder(self._host.link, tab, event.folder)
        # A prompt that may yet be refused leaves no conversation to lose.
        record.prompted |= not event.log if event.kind is EventKind.PROMPT else event.kind in receipts.SIGNS_OF_A_TURN
        record.briefing_owed |= event.needs_briefing
        if (record.session_id, record.prompted, record.briefing_owed) != before:
            tab.save_if_possible()

    async def _announce_session(self, tab: Tab) -> None:
        session = tab.record.session_id
        answer = await self._host.link.report_and_wait(wire.tab_session(tab=tab.id, session_id=session), seconds=60)
        self._announcing.pop(tab, None)
        if answer.get("tab", tab.id) != tab.id:
            await self._host.agents.take_over(tab, answer["tab"])

    def follow_prompts(self, tab: Tab) -> None:
        if tab.turn.heard and tab not in self._following:
            self._following[tab] = asyncio.create_task(self._await_verdicts(tab))

    async def _await_verdicts(self, tab: Tab) -> None:
        began = time.monotonic()
        before: dict[str, receipts.Verdict] = {}
        try:
            while tab.turn.heard and self._host.tabs.by_key(tab.key):
                waited = time.monotonic() - began
                await asyncio.sleep(
                    FIRST_LOOK_SECONDS if before else min(FIRST_LOOK_SECONDS + waited / 10, LONGEST_LOOK_SECONDS)
                )
                if not all(verdict.taken or verdict.reason for verdict in before.values()):
                    await self._look_for_a_reason(tab)
                found = receipts.verdicts(tab)
                receipts.conclude(self._host.link, tab, dict(found.items() & before.items()))
                before = {reference: verdict for reference, verdict in found.items() if reference in tab.turn.heard}
                if waited > UNDECIDED_SECONDS and tab.agent is AgentState.IDLE and not tab.turn.awaited:
                    tab.turn.heard.clear()
        finally:
            del self._following[tab]

    async def _look_for_a_reason(self, tab: Tab) -> None:
        """Some agents give it on the screen alone."""
        for _ in range(REASON_LOOKS):
            with suppress(TmuxFailed):
                await self._host.agents.observe(tab)
            if tab.turn.refusal:
                return
            await asyncio.sleep(REASON_SECONDS)

    async def _brief(self, tab: Tab, event: Event, payload: Payload) -> str:
        if announcing := self._announcing.get(tab):
            await asyncio.shield(announcing)  # a resumed session may bring another tab's tasks with it
        text = (await self._host.link.request(wire.tab_briefing(tab=tab.id)))["text"]
        output = tab.runtime.briefing_output(payload, text) if text else ""
        tab.record.briefing_owed = False
        if event.kind is EventKind.PROMPT and tab.turn.prompt:
            tab.turn.prompt.briefed = True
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
