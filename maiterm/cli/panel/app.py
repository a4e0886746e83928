from textual import events
from textual.app import App
from textual.screen import Screen

from maiterm.cli.panel import look
from maiterm.cli.panel.cards import Card


class Panel(App[None]):
    CSS_PATH = "panel.tcss"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, first_screen: Screen[None]) -> None:
        super().__init__()
        self.register_theme(look.THEME)
        self.theme = look.THEME.name
        self.animation_level = "none"
        self._first_screen = first_screen

    def get_default_screen(self) -> Screen[None]:
        return self._first_screen

    async def on_event(self, event: events.Event) -> None:
        # A card's own handler would move the focus only after the next keys of a burst had gone to the old place.
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded and isinstance(self.screen, Card):
            self.screen.aim(event)
        await super().on_event(event)
