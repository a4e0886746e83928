"""The panel's main screen: it draws what the server sends, and fetches again when the change stream says to."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import Screen
from textual.timer import Timer
from textual.widgets import Static

from maiterm.cli.output import Row
from maiterm.cli.panel import bars
from maiterm.cli.panel.cards import Card
from maiterm.cli.panel.controls import KEYS, Controls, actions_of
from maiterm.cli.panel.dialogs import Dialog, Help
from maiterm.cli.panel.items import Item, items_of
from maiterm.cli.panel.pane import Pane
from maiterm.cli.panel.source import FOLLOW_UPS, TASKS, Snapshot, Source
from maiterm.cli.panel.widgets import Bar, Pressed, Rows
from maiterm.common.errors import Refused
from maiterm.common.text import printable
from maiterm.host import changes
from maiterm.host.side_panes import VIEW_KEYS

WAITING = "waiting"  # not a view: the oldest card, or with none, the follow-ups
_GATHER_SECONDS = 0.15
_RETRY_SECONDS = 2
_CLOCK_SECONDS = 15  # "in 12m" ages with no change on the server
_NOTICE_SECONDS = 8
_RESIZE_COLUMNS = 4
_ROW_KEYS = {key for of_kind in KEYS.values() for key in of_kind.values()}
_KEY_NAMES = {"→": "right,space", "←": "left", "X": "X,delete"}


class Board(Screen[None]):
    BINDINGS = [
        Binding("tab,shift+tab", "other_view"),
        Binding("a", "press('add')"),
        Binding("plus", "press('add_anywhere')"),
        Binding("escape", "press('leave')"),
        Binding("q,ctrl+c", "press('close')"),
        Binding("question_mark", "press('help')"),
        Binding("less_than_sign", "press('wider')"),
        Binding("greater_than_sign", "press('narrower')"),
        Binding("o", "press('unfold')"),
        Binding("z", "press('zoom')"),
        Binding("m", "press('more')"),
        Binding("h", "press('history')"),
        Binding("U", "press('undo')"),
        Binding("T", "press('this_tab')"),
        *(Binding(_KEY_NAMES.get(key, key), f"row_key('{key}')") for key in _ROW_KEYS),
        *(Binding(str(number + 1), f"count({number})") for number in range(4)),
        *(Binding(key.lower(), f"press('{bars.VIEW}{view}')") for view, key in VIEW_KEYS.items()),
    ]

    def __init__(self, source: Source, pane: Pane, first_view: str) -> None:
        super().__init__()
        self._source, self._pane = source, pane
        self._controls = Controls(source, say=self._say)
        self._rows = Rows()
        self._view = first_view
        self._snapshot: Snapshot | None = None
        self._unfolded: set[str] = set()
        self._stale = asyncio.Event()
        self._notice_timer: Timer | None = None

    def compose(self) -> ComposeResult:
        yield Bar("Tasks", classes="top")
        yield self._rows
        yield Static(classes="notice", id="outage")
        yield Static(classes="notice", id="notice")
        yield Bar(classes="keys")

    def on_mount(self) -> None:
        self.run_worker(self._keep_current())
        self.run_worker(self._follow_changes())

    # Reading

    async def _follow_changes(self) -> None:
        async with aclosing(changes.follow(self._source.client)) as stream:
            async for event in stream:
                ours = self._snapshot is None or event.get("project") in (None, self._snapshot.tab["project"])
                if ours and (event.get("action") != "reported" or event["id"] == self._source.tab):
                    self._stale.set()

    async def _keep_current(self) -> None:
        while True:
            self._stale.clear()
            try:
                await self._fetch()
                self._write("#outage", "")
                patience = _CLOCK_SECONDS if self._view == FOLLOW_UPS else None
            except Refused as refusal:
                self._write("#outage", refusal.message)
                patience = _RETRY_SECONDS
                if self._view == WAITING:  # a card that opened minutes after its key would have opened by itself
                    self._view = TASKS
            await asyncio.sleep(_GATHER_SECONDS)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stale.wait(), patience)

    async def _fetch(self) -> None:
        wanted, card = self._view, self.app.screen
        snapshot = await self._source.snapshot(TASKS if wanted == WAITING else wanted)
        if wanted != self._view:
            return
        self._show(snapshot)
        if wanted == WAITING:
            oldest = (snapshot.waiting("question", "script") or snapshot.decisions)[:1]
            self._view = TASKS if oldest else FOLLOW_UPS
            self._stale.set()
            self._open(self._controls.card(oldest[0]) if oldest else None)
        if isinstance(card, Card) and card.is_active and card.subject and card.subject not in _subjects(snapshot):
            card.call_later(card.withdraw)  # after any answer of its own that is on its way

    def _show(self, snapshot: Snapshot) -> None:
        before, self._snapshot = self._snapshot, snapshot
        self.query_one(".top", Bar).update(bars.header(snapshot))
        items = items_of(snapshot, unfolded=self._unfolded, told=self._controls.told)
        self._rows.show(items, from_top=before is None or before.view != snapshot.view)
        self.on_option_list_option_highlighted()

    def _write(self, where: str, words: str) -> None:
        notice = self.query_one(where, Static)
        notice.update(Text(printable(words)))
        notice.display = bool(words)

    def _say(self, words: str) -> None:
        self._write("#notice", words)
        if self._notice_timer:
            self._notice_timer.stop()
        self._notice_timer = self.set_timer(_NOTICE_SECONDS, lambda: self._write("#notice", ""))

    # Keys and clicks

    def on_option_list_option_highlighted(self) -> None:
        if self._snapshot:
            self.query_one(".keys", Bar).update(bars.keys(self._snapshot, self._rows.chosen))

    async def on_option_list_option_selected(self) -> None:
        await self.action_press("card")

    async def on_pressed(self, event: Pressed) -> None:
        await self.action_press(event.what)

    async def action_row_key(self, key: str) -> None:
        item = self._rows.chosen
        if not self._rows.choice_is_settled:
            return
        if item and (bound := [name for name, its_key in KEYS.get(item.kind, {}).items() if its_key == key]):
            await self.action_press(next((name for name in bound if name in actions_of(item.row)), bound[0]))

    async def on_resize(self) -> None:
        with suppress(Refused, OSError):
            await self._pane.remember_width()

    async def action_other_view(self) -> None:
        self._switch(TASKS if self._view == FOLLOW_UPS else FOLLOW_UPS)

    async def action_count(self, index: int) -> None:
        for count in self._snapshot.board["counts"][index : index + 1] if self._snapshot else []:
            await self.action_press(bars.VIEW + count["key"])

    async def action_press(self, control: str) -> None:
        of_pane: dict[str, Callable[[], Awaitable[None]]] = {
            "wider": partial(self._pane.resize, _RESIZE_COLUMNS),
            "narrower": partial(self._pane.resize, -_RESIZE_COLUMNS),
            "zoom": self._pane.zoom,
            "leave": self._leave,
            "close": self.app.action_quit,
            "undo": self._controls.undo,
        }
        try:
            if control in of_pane:
                await of_pane[control]()
            elif control.startswith(bars.VIEW):
                self._switch(control.removeprefix(bars.VIEW))
            elif control == "help":
                self._open(Help())
            elif self._snapshot:
                await self._on_row(control, self._snapshot, self._rows.chosen)
        except Refused as refusal:
            self._say(refusal.message)

    async def _on_row(self, control: str, snapshot: Snapshot, item: Item | None) -> None:
        if control in ("add", "add_anywhere"):
            workstream = item.row.get("workstream") if item and control == "add" else None
            self._open(self._controls.add_form(snapshot, workstream))
        elif control == "this_tab":
            self._open(self._controls.everything(snapshot.tab, f"Tab {snapshot.tab['name']}", snapshot.tab["status"]))
        elif item is None:
            return
        elif control == "more" and "actions" in item.row:
            self._open(self._controls.everything(item.row, item.row["reference"], _subject_of(item.row)))
        elif control == "history" and item.kind == "task":
            self._open(await self._controls.history(item.row))
        elif control == "card" and (card := self._controls.card(item.row)):
            self._open(card)
        elif control in ("card", "unfold"):
            self._unfolded ^= {item.key}
            self._show(snapshot)
        elif control in actions_of(item.row):
            self._open(await self._controls.apply(control, item))
            self._stale.set()
        elif why := [each["why"] for each in item.row.get("unavailable", []) if each["name"] == control]:
            self._say(why[0])

    async def _leave(self) -> None:
        if self._view in (TASKS, FOLLOW_UPS):
            await self._pane.leave()
        else:
            self._switch(TASKS)

    def _switch(self, view: str) -> None:
        self._view = TASKS if view == self._view and view not in (FOLLOW_UPS, WAITING) else view
        self._stale.set()

    def _open(self, dialog: Dialog | None) -> None:
        if dialog and self.is_active:
            self.app.push_screen(dialog, lambda _: self._stale.set())


def _subject_of(row: Row) -> str:
    return str(row.get("prompt") or row["title"])


def _subjects(snapshot: Snapshot) -> set[tuple[str, int]]:
    """What a card may be about. A row behind a count can carry a question that is another tab's."""
    questions = [row["question"] for row in snapshot.rows if row.get("question")] + snapshot.board["questions"]
    return {(each["kind"], each["id"]) for each in snapshot.decisions} | {
        ("question", each["id"]) for each in questions
    }
