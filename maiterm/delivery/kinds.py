"""The kinds of message. The app that sends a kind registers it in `ready()`."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from maiterm.delivery.models import Message


@dataclass(frozen=True)
class Kind:
    name: str
    label: str  # stands in the frame's brackets
    urgent: bool = False  # may be typed while a turn runs
    # The rest of the first line, worked out at the moment of typing.
    heading: Callable[[Message, datetime], str] = lambda message, now: message.heading
    # Why the message may not go to its tab now, or "".
    held: Callable[[Message], str] = lambda message: ""
    # Its own app cancels it when its tab is closed, and says how many it did.
    cancels_itself: bool = False
    insists: bool = False  # it goes through a usage limit
    # What a message's `output` is, for the line above it.
    quotes: Callable[[Message], str] = lambda message: "Script output"


_kinds: dict[str, Kind] = {}


def register(kind: Kind) -> Kind:
    _kinds[kind.name] = kind
    return kind


def kind_of(message: Message) -> Kind:
    return _kinds[message.kind]
