"""Cards that ask the human something. No single stray key or click answers one."""

import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from functools import partial

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.geometry import Region
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Collapsible, Input, Static

from maiterm.cli.output import Row
from maiterm.cli.panel import look
from maiterm.cli.panel.dialogs import Dialog
from maiterm.cli.panel.look import Flow, NumberedLines, beside, hint
from maiterm.cli.panel.widgets import Bar, Pressed

SETTLE_SECONDS = 0.7

Work = Callable[..., Awaitable[object]]


@dataclass
class Chosen(Message):
    work: Work
    by_click: bool


class Choice(Static, can_focus=True):
    ALLOW_SELECT = False
    BINDINGS = [Binding("enter", "choose"), Binding("up", "app.focus_previous"), Binding("down", "app.focus_next")]

    def __init__(self, number: int, words: Text, work: Work) -> None:
        super().__init__(beside(Text(str(number), f"bold {look.ACCENT}"), words, left_width=2))
        self._work = work

    def action_choose(self) -> None:
        self.post_message(Chosen(self._work, by_click=False))

    def on_click(self) -> None:
        self.post_message(Chosen(self._work, by_click=True))


class Card(Dialog):
    """It takes no answer in its first moments, and no click for a moment after its choices have moved."""

    AUTO_FOCUS = "VerticalScroll"

    def __init__(self, heading: Text, *, subject: tuple[str, int] | None = None) -> None:
        super().__init__(classes="settling")
        self.subject = subject  # the kind and id of its decision
        self._heading = heading
        self._places: list[Region] = []
        self._moved_at = time.monotonic()

    def body(self) -> Iterator[Widget]:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        yield Static(self._heading, classes="heading")
        yield VerticalScroll(*self.body())
        yield Static(classes="notice")
        yield Bar(hint("Esc", "Close", "close"), classes="keys")

    def on_mount(self) -> None:
        self.screen_layout_refresh_signal.subscribe(self, self._note_places, immediate=True)
        self.call_after_refresh(self.set_timer, SETTLE_SECONDS, self.settle)

    def settle(self) -> None:
        self.remove_class("settling")
        numbers = f"1-{count}" if (count := len(self.query(Choice))) > 1 else "1"
        self.query_one(Bar).update(Flow([hint(f"{numbers} Enter", "Choose", ""), hint("Esc", "Close", "close")]))

    def _note_places(self, _: object) -> None:
        if (places := [choice.region for choice in self.query(Choice)]) != self._places:
            self._places, self._moved_at = places, time.monotonic()

    def on_resize(self) -> None:
        self._moved_at = time.monotonic()  # the whole pane has moved under the pointer

    def withdraw(self) -> None:
        """It stays on screen, so that keys that were meant for it do not land in the list."""
        if self.is_active:
            self.query(Choice).remove()
            self.say("This no longer waits for you: it was answered elsewhere, changed or withdrawn.")

    async def on_chosen(self, event: Chosen) -> None:
        moving = event.by_click and time.monotonic() - self._moved_at < SETTLE_SECONDS
        if self.is_active and not (self.has_class("settling") or moving):
            await self.attempt(event.work())

    def aim(self, event: events.Key | events.Paste) -> None:
        """A number only points at a choice. Any other text begins an answer in the human's own words."""
        if isinstance(self.focused, Input):
            return
        choices = {str(number): choice for number, choice in enumerate(self.query(Choice), 1)}
        if isinstance(event, events.Key) and event.key in choices:
            self.set_focus(choices[event.key])
        elif isinstance(event, events.Paste) or event.is_printable:
            self.set_focus(next(iter(self.query(Input)), self.focused))

    def on_pressed(self, event: Pressed) -> None:
        event.stop()
        self.dismiss()


class QuestionCard(Card):
    def __init__(self, question: Row, *, answer: Work, dismiss: Work) -> None:
        colour = look.QUESTIONS.get(question["kind"], look.PINK)
        super().__init__(Text(question["label"], colour), subject=("question", question["id"]))
        self._question, self._answer, self._dismiss = question, answer, dismiss

    def body(self) -> Iterator[Widget]:
        question = self._question
        yield Static(Text(question["task_title"], look.DIM))
        yield Static(Text(question["text"]), classes="paragraph")
        if question["command"]:
            yield Static(Text(question["command"]), classes="code")
        choices: list[tuple[Text, Work]] = []
        if "answer" in question["controls"]:
            for index, option in enumerate(question["options"]):
                words = Text.assemble(option, (" recommended" * (index == question["recommended"]), look.GREEN))
                choices.append((words, partial(self._answer, option=index)))
            choices += [(Text(question["confirm"] or ""), self._answer)] * bool(question["confirm"])
        if "dismiss" in question["controls"]:
            choices.append((Text.assemble("Dismiss", (" sends the agent nothing", look.DIM)), self._dismiss))
        yield from (Choice(number, *choice) for number, choice in enumerate(choices, 1))
        if "answer" in question["controls"]:
            yield Input(placeholder="Or type your own answer", compact=True, select_on_focus=False, classes="own")

    def on_mount(self) -> None:
        if not (self._question["options"] or self._question["confirm"]):
            self.query(Input).focus()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.value.strip():
            self.post_message(Chosen(partial(self._answer, text=event.value), by_click=False))


class ScriptCard(Card):
    def __init__(self, card: Row, *, decide: Work) -> None:
        super().__init__(Text(card["title"], look.YELLOW), subject=("script", card["id"]))
        self._card, self._decide = card, decide

    def body(self) -> Iterator[Widget]:
        card = self._card
        yield Static(Text.assemble((card["name"], "bold"), (f"\n{card['schedule']}", look.DIM)))
        yield Static(NumberedLines(card["script"]), classes="code")
        yield Static(Text("\n".join(filter(None, [card["footer"], card["also"]])), look.DIM))
        yield Collapsible(Static(Text(card["prompt"])), title="What the agent is told")
        words = {"allow": "Allow", "decline": "Don't allow"}
        for number, verb in enumerate((verb for verb in words if verb in card["controls"]), 1):
            yield Choice(number, Text(words[verb]), partial(self._decide, verb))


class Confirmation(Card):
    def __init__(self, heading: str, about: str, *, verb: str, work: Work) -> None:
        super().__init__(Text(heading, look.ORANGE))
        self._about, self._verb, self._work = about, verb, work

    def body(self) -> Iterator[Widget]:
        yield Static(Text(self._about), classes="paragraph")
        yield Choice(1, Text(self._verb), self._work)
