"""The list, and the bars above and below it."""

import time
from dataclasses import dataclass

from textual import events
from textual.binding import Binding
from textual.message import Message
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from maiterm.cli.panel.items import Item
from maiterm.cli.panel.look import PRESS

_RIGHT_BUTTON = 3
SETTLE_SECONDS = 0.7


@dataclass
class Pressed(Message):
    what: str


class Bar(Static):
    ALLOW_SELECT = False

    def on_click(self, event: events.Click) -> None:
        # After the first click of two, another control may lie under the pointer.
        if (control := event.style.meta.get(PRESS)) and event.chain == 1:
            self.post_message(Pressed(control))


class Rows(OptionList):
    BINDINGS = [Binding("j", "cursor_down"), Binding("k", "cursor_up")]

    def __init__(self) -> None:
        super().__init__(markup=False, compact=True)
        self._items: list[Item] = []
        self._keys_before: list[str] = []
        self._slid_at = self._choice_lost_at = 0.0

    @property
    def choice_is_settled(self) -> bool:
        """False just after the chosen row has left the list, when a repeated key was not meant for its neighbour."""
        return time.monotonic() - self._choice_lost_at >= SETTLE_SECONDS

    @property
    def chosen(self) -> Item | None:
        return None if self.highlighted is None else self._items[self.highlighted]

    def show(self, items: list[Item], *, from_top: bool) -> None:
        """The choice stays with its row, wherever an agent's edit has moved that."""
        before, place, scrolled = self.chosen, self.highlighted or 0, self.scroll_y
        if from_top:  # the human chose another view, so nothing has slid under their finger
            self._slid_at = self._choice_lost_at = 0.0
        elif [item.key for item in items] != [item.key for item in self._items]:
            self._slid_at, self._keys_before = time.monotonic(), [item.key for item in self._items]
            if before and before.key not in {item.key for item in items}:
                self._choice_lost_at = self._slid_at
        self._items = items
        self.set_options([Option(item.drawing, disabled=not item.kind) for item in items])
        rows = [index for index, item in enumerate(items) if item.kind not in ("", "heading")]
        same = [index for index, item in enumerate(items) if before and item.key == before.key and not from_top]
        self.highlighted = min(same or rows, key=lambda index: abs(index - (0 if from_top else place)), default=None)
        self.scroll_to(y=0 if from_top else scrolled, animate=False)

    def on_key(self, event: events.Key) -> None:
        if event.key in ("up", "down", "j", "k"):
            self._choice_lost_at = 0

    def on_resize(self) -> None:
        self.call_after_refresh(self.scroll_to_highlight)  # the keys below take more lines for some rows

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()
        if (index := event.style.meta.get("option")) is None or not self._items[index].kind:
            return
        self.highlighted, self._choice_lost_at = index, 0
        control = event.style.meta.get(PRESS, "unfold")
        is_another = self._keys_before[index : index + 1] not in ([], [self._items[index].key])
        if control not in ("unfold", "card") and is_another and time.monotonic() - self._slid_at < SETTLE_SECONDS:
            return
        # Many terminals keep Shift-click for selecting text.
        backwards = control == "advance" and (event.shift or event.button == _RIGHT_BUTTON)
        self.post_message(Pressed("back" if backwards else control))
