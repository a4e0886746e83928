"""The demo agent's session: it takes keys, queues prompts and runs turns, with the habits of a real agent CLI."""

import asyncio
import json
import textwrap
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any

from maiterm.host.hook import ASKING_HOOK
from maiterm.host.runtimes.demo.keys import Key
from maiterm.host.runtimes.demo.link import Link
from maiterm.host.runtimes.demo.play import Play, Step
from maiterm.host.runtimes.demo.session import Session, Transcript
from maiterm.host.runtimes.demo.view import Display, Painter

_HELP = """\
/clear  a new session     /compact  forget the conversation     /quit
do:tool listTasks {}    call one of maiterm's tools
do:slow 20              work for 20 seconds
do:permission           stop at a permission dialog
do:request ls           the same, with a card in Decisions"""
_BRIEFING_SHOWN = 220
_DIALOG_ANSWERS = {"\r": True, "y": True, "1": True, "\x1b": False, "\x03": False, "n": False, "2": False}


class TurnOver(Exception):
    """Ends a turn early, with no `turn_ended` hook."""


@dataclass
class Agent:
    link: Link
    session: Session
    play: Play
    transcript: Transcript
    perform: Callable[["Agent", Step], Awaitable[None]]
    display: Display = field(default_factory=Display)
    ignores_enter: bool = False
    hook_delay: float = 0
    finished: asyncio.Future[None] = field(default_factory=asyncio.Future)
    _painter: Painter = field(default_factory=Painter)
    _turns: asyncio.Queue[list[Step]] = field(default_factory=asyncio.Queue)
    _turn: asyncio.Task[None] | None = None
    _answer: asyncio.Future[bool] | None = None
    _background: set[asyncio.Task[None]] = field(default_factory=set)

    async def run(self, *, source: str, slow_start: float | None, prompt: str) -> None:
        self.record("start", source=source)
        self.paint()
        if slow_start is not None:
            await asyncio.sleep(slow_start)
            if not await self.ask("Do you trust the files in this folder?"):
                self.finish()
                return
        await self._begin_session(source)
        if source == "startup" and self.play.opening:
            self._queue(self.play.opening)
        self.display.started = True
        self.paint()
        if prompt:
            await self._submit(prompt)
        while True:
            self._turn = self.spawn(self._take_turn(await self._turns.get()))
            await asyncio.wait([self._turn])
            self.display.busy = not self._turns.empty()
            self.paint()
            self.record("turn_over", interrupted=self._turn.cancelled())

    def press(self, key: Key) -> None:
        display = self.display
        where = "dialog" if display.dialog else "picker" if display.picker else "box" if display.started else "start"
        self.record("paste" if key.name == "paste" else "key", text=key.text, where=where, draft=display.draft.text)
        if where == "dialog":
            self._answer_dialog(key)
        elif where == "picker":
            display.picker = key.name not in ("enter", "escape")
        elif where == "box":
            self._press_in_box(key)
        self.paint()

    async def ask(self, question: str) -> bool:
        self._answer = asyncio.Future()
        self.display.dialog = question
        self.paint()
        self.record("dialog", text=question)
        return await self._answer

    async def request(self, command: str) -> bool:
        """A dialog, with a hook beside it that can answer in its place. The first answer counts."""

        async def hear() -> None:
            answer = self._answer
            printed = await self.link.hook_aside(ASKING_HOOK, tool_name="Shell", tool_input={"command": command})
            if printed and answer and not answer.done():
                decision = json.loads(printed)["hookSpecificOutput"]["decision"]
                self._settle(answer, decision["behavior"] == "allow", by="card")
                self.show("note", decision.get("message", "Allowed from its card."))

        self.spawn(hear())
        return await self.ask(f"Allow the demo agent to pretend to run `{command}`?")

    async def hook(self, event: str, **payload: str) -> None:
        if briefing := await self.link.hook(event, session_id=self.session.id, **payload):
            self.record("briefing", text=briefing)
            self.show("note", textwrap.shorten(f"Briefed by {briefing}", _BRIEFING_SHOWN, placeholder=" …"))

    def show(self, style: str, text: str) -> None:
        self.session.conversation.append((style, text))
        self.session.save(self.link.home)
        self.paint()

    def paint(self) -> None:
        self._painter.paint(self.display, self.session.conversation)

    def record(self, kind: str, **facts: object) -> None:
        self.transcript.record(kind, session=self.session.id, **facts)

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._reap)
        return task

    def finish(self) -> None:
        if not self.finished.done():
            self.finished.set_result(None)

    def _reap(self, task: asyncio.Task[None]) -> None:
        self._background.discard(task)
        if not task.cancelled() and (error := task.exception()) and not self.finished.done():
            self.finished.set_exception(error)

    def _answer_dialog(self, key: Key) -> None:
        if self._answer and key.name != "paste" and key.text in _DIALOG_ANSWERS:
            self._settle(self._answer, _DIALOG_ANSWERS[key.text])

    def _settle(self, answer: asyncio.Future[bool], allowed: bool, **facts: object) -> None:
        self.record("dialog_answered", text=self.display.dialog, allowed=allowed, **facts)
        self.display.dialog = ""
        answer.set_result(allowed)

    def _press_in_box(self, key: Key) -> None:
        draft = self.display.draft
        if key.name == "enter" and self.ignores_enter:
            self.ignores_enter = False
        elif key.name == "enter" and draft.text.strip():
            self.display.suggestion = ""
            self.spawn(self._submit(draft.take()))
        elif key.name == "interrupt" and draft.text:
            draft.take()
        elif key.name in ("escape", "interrupt") and self._turn and self._turn.cancel():
            self.show("error", "Interrupted.")
        elif key.name in ("interrupt", "eof") and not draft.text:
            self.finish()
        else:
            draft.edit(key)

    async def _submit(self, prompt: str) -> None:
        if prompt.startswith("/"):
            await self._slash_command(prompt.strip())
            return
        self.record("prompt", text=prompt, mid_turn=self.display.busy)
        self.show("prompt", prompt)
        delay, self.hook_delay = self.hook_delay, 0
        await asyncio.sleep(delay)
        self.display.busy = True
        self.paint()
        await self.hook("prompt", prompt=prompt)
        steps, names = self.play.respond(prompt)
        self.session.names.update(names)
        self._queue(steps)

    def _queue(self, steps: list[Step]) -> None:
        self.display.busy = True
        self._turns.put_nowait(steps)
        self.paint()

    async def _slash_command(self, command: str) -> None:
        self.record("command", text=command)
        if command in ("/quit", "/exit"):
            self.finish()
        elif command == "/clear":
            await self.hook("session_ended")
            self.session = Session()
            await self._begin_session("clear")
        elif command == "/compact":
            self.session.conversation.clear()
            await self._begin_session("compact")
        else:
            self.show("note", _HELP)

    async def _begin_session(self, source: str) -> None:
        self.session.save(self.link.home)
        await self.hook("session", source=source)
        self.paint()
        self.record("session", source=source)

    async def _take_turn(self, steps: list[Step]) -> None:
        try:
            for step in steps:
                await self.perform(self, step)
        except TurnOver:
            return
        await self.hook("turn_ended")
