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
from maiterm.cli.panel import look, widgets
from maiterm.cli.panel.dialogs import Dialog
from maiterm.cli.panel.look import Flow, NumberedLines, beside, hint
from maiterm.cli.panel.widgets import Bar, Pressed
from maiterm.common.errors import Refused

SETTLE_SECONDS = widgets.SETTLE_SECONDS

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


class ActionCard(Card):
    """Any row that has a title, a text and actions. `perform` is given an action and the words typed for it."""

    def __init__(self, row: Row, perform: Work, *, subject: tuple[str, int] | None = None) -> None:
        super().__init__(Text(row["title"], look.tone(row.get("tone", ""))), subject=subject)
        self._row, self._perform = row, perform
        self._asking = [action for action in row["actions"] if action["asks"]]
        # Enter in the field sends this one, so it is no numbered choice.
        self._submitted = next((action for action in self._asking if not action["optional"]), None)
        self._warned: Row | None = None

    def body(self) -> Iterator[Widget]:
        row = self._row
        if row.get("task_title"):
            yield Static(Text(row["task_title"], look.DIM))
        yield Static(Text(row["text"]), classes="paragraph")
        yield from map(_part, row.get("parts", []))
        for why in dict.fromkeys(each["why"] for each in row["unavailable"]):
            yield Static(Text(why, look.DIM), classes="paragraph")
        for number, action in enumerate((each for each in row["actions"] if each is not self._submitted), 1):
            words = Text.assemble(action["label"], (" recommended" * (action["style"] == "recommended"), look.GREEN))
            yield Choice(number, words, partial(self._choose, action))
        if self._asking:
            shown = self._submitted or self._asking[-1]
            yield Input(placeholder=shown["hint"] or shown["label"], compact=True, select_on_focus=False, classes="own")

    def on_mount(self) -> None:
        if self._submitted and self._submitted is self._row["actions"][0]:
            self.query(Input).focus()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if self._submitted and event.value.strip():
            self.post_message(Chosen(partial(self._choose, self._submitted), by_click=False))

    async def _choose(self, action: Row) -> None:
        if action["confirm"] and self._warned is not action:
            self._warned, self._moved_at = action, time.monotonic()
            raise Refused("unconfirmed", f"{action['confirm']} Choose it again to go on.")
        await self._perform(action, self.query_one(Input).value if action["asks"] else "")


def _part(part: Row) -> Widget:
    match part["style"]:
        case "code":
            return Static(NumberedLines(part["text"]), classes="code")
        case "command":
            return Static(Text(part["text"]), classes="code")
        case "folded":
            return Collapsible(Static(Text(part["text"])), title=part["label"])
    return Static(Text(part["text"], look.DIM if part["style"] == "fine" else ""))


def question_as_card(question: Row) -> Row:
    return question | {"title": question["label"], "tone": question["kind"]}


class QuestionCard(ActionCard):
    def __init__(self, question: Row, *, answer: Work, dismiss: Work) -> None:
        def perform(action: Row, text: str) -> Awaitable[object]:
            return dismiss() if action["name"] == "dismiss" else answer(**action["body"], text=text)

        super().__init__(question_as_card(question), perform, subject=("question", question["id"]))


class ScriptCard(ActionCard):
    """For a row of `script-approvals/` that may have only `controls`, and no `actions` or `parts`."""

    def __init__(self, card: Row, *, decide: Work) -> None:
        plain = {"asks": None, "confirm": None, "style": ""}
        bare = {
            "actions": [{"name": name, "label": name.capitalize(), **plain} for name in card["controls"]],
            "parts": [
                {"style": "code", "text": card["script"]},
                {"style": "folded", "label": "Prompt", "text": card["prompt"]},
            ],
            "unavailable": [],
        }
        row = bare | card | {"text": card["name"]}
        super().__init__(row, lambda action, text: decide(action["name"]), subject=("script", card["id"]))


class Confirmation(Card):
    def __init__(self, heading: str, about: str, *, verb: str, work: Work) -> None:
        super().__init__(Text(heading, look.ORANGE))
        self._about, self._verb, self._work = about, verb, work

    def body(self) -> Iterator[Widget]:
        yield Static(Text(self._about), classes="paragraph")
        yield Choice(1, Text(self._verb), self._work)
