"""Forms. One stays open, with all that was typed, until the server has taken it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, RadioButton, RadioSet, Static, TextArea

from maiterm.cli.panel.look import ACCENT, Flow, beside, hint
from maiterm.cli.panel.widgets import Bar, Pressed
from maiterm.common.errors import Refused
from maiterm.common.text import printable


class Dialog(ModalScreen[None]):
    BINDINGS = [Binding("escape", "dismiss")]

    def say(self, words: str) -> None:
        notice = self.query_one(".notice", Static)
        notice.update(Text(printable(words)))
        notice.display = bool(words)

    async def attempt(self, work: Awaitable[object]) -> None:
        """Awaited in the handler, so that a second Enter finds the dialog closed and sends nothing twice."""
        try:
            await work
        except Refused as refusal:
            self.say(refusal.message)
        else:
            self.dismiss()


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    value: str = ""
    long: bool = False
    choices: Sequence[tuple[str, str]] = ()  # value and label; the first is the default

    def widget(self) -> Widget:
        if self.choices:
            buttons = [RadioButton(Content(label), value=not index) for index, (_, label) in enumerate(self.choices)]
            return RadioSet(*buttons, id=self.name, compact=True)
        if self.long:
            return TextArea(self.value, id=self.name, compact=True, highlight_cursor_line=False)
        return Input(self.value, id=self.name, compact=True, select_on_focus=False)

    def read(self, widget: Widget) -> str:
        if isinstance(widget, RadioSet):
            return self.choices[widget.pressed_index][0]
        assert isinstance(widget, Input | TextArea)
        return widget.text if isinstance(widget, TextArea) else widget.value


class Form(Dialog):
    AUTO_FOCUS = "Input, TextArea"
    # With priority, the focus moves before the keys that were typed right after Tab are handed out.
    BINDINGS = [Binding("ctrl+s", "save"), Binding("tab", "app.focus_next", priority=True)]

    def __init__(
        self, heading: str, fields: Sequence[Field], save: Callable[..., Awaitable[object]], *, verb: str = "Save"
    ) -> None:
        """`save` gets each field's value by its name."""
        super().__init__()
        self._heading, self._fields, self._save, self._verb = heading, fields, save, verb

    def compose(self) -> ComposeResult:
        yield Static(Text(self._heading), classes="heading")
        with VerticalScroll(can_focus=False):
            for field in self._fields:
                yield Static(Text(field.label), classes="label")
                yield field.widget()
        yield Static(classes="notice")
        hints = [hint("Ctrl-S", self._verb, "save"), *[hint("Tab", "Next", "next")] * (len(self._fields) > 1)]
        yield Bar(Flow([*hints, hint("Esc", "Cancel", "cancel")]), classes="keys")

    async def action_save(self) -> None:
        if self.is_active:
            values = {field.name: field.read(self.query_one(f"#{field.name}")) for field in self._fields}
            await self.attempt(self._save(**values))

    async def on_input_submitted(self) -> None:
        await self.action_save()

    async def on_pressed(self, event: Pressed) -> None:
        event.stop()
        await self.run_action({"save": "save", "next": "app.focus_next", "cancel": "dismiss"}[event.what])


HELP = (
    ("↑ ↓", "Choose a row"),
    ("Enter", "Open its card"),
    ("o", "Unfold it"),
    ("→ ←", "Move a task on or back. So do a click and a right click on its lane."),
    ("U", "Undo the last move"),
    ("m", "All that the row allows"),
    ("h", "A task's history"),
    ("T", "This tab: reload, suspend, close…"),
    ("a", "Add, to the chosen row's workstream"),
    ("+", "Add, to none"),
    ("Tab", "Tasks or follow-ups"),
    ("1 to 4", "The lists behind the counts"),
    ("Esc", "Back to the agent; the panel stays"),
    ("q", "Close the panel"),
    ("< >", "Wider, narrower; or drag the edge"),
    ("z", "Fill the window, and back"),
)


class Help(Dialog):
    BINDINGS = [Binding("question_mark,q", "dismiss")]

    def compose(self) -> ComposeResult:
        yield Static("Keys", classes="heading")
        with VerticalScroll():
            for key, words in HELP:
                yield Static(beside(Text(key, f"bold {ACCENT}"), Text(words), left_width=7))
            yield Static("The bottom lines list what the chosen row allows.", classes="label")
        yield Bar(hint("Esc", "Close", "close"), classes="keys")

    def on_pressed(self, event: Pressed) -> None:
        event.stop()
        self.dismiss()
