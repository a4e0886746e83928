"""Turns the bytes that a terminal sends into keys and pastes, and edits a draft with them."""

import re
from dataclasses import dataclass

_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_KEY = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1bO.|\x1b\r|.", re.DOTALL)
_UNFINISHED = re.compile(r"\x1b\[[0-?]*[ -/]*")
_NAMES = {
    "enter": ["\r"],
    "newline": ["\n", "\x1b\r", "\x1b[13;2u", "\x1b[27;2;13~"],
    "escape": ["\x1b"],
    "backspace": ["\x7f", "\x08"],
    "left": ["\x1b[D", "\x1bOD"],
    "right": ["\x1b[C", "\x1bOC"],
    "home": ["\x01", "\x1b[H", "\x1bOH", "\x1b[1~"],
    "end": ["\x05", "\x1b[F", "\x1bOF", "\x1b[4~"],
    "erase": ["\x15"],
    "interrupt": ["\x03"],
    "eof": ["\x04"],
}
_NAME_OF = {sequence: name for name, sequences in _NAMES.items() for sequence in sequences}


@dataclass(frozen=True)
class Key:
    name: str  # one of _NAMES, or "paste", "character" or "other"
    text: str


class KeyReader:
    def __init__(self) -> None:
        self._pending = ""

    def feed(self, text: str) -> list[Key]:
        self._pending += text
        keys = []
        while key := self._next():
            keys.append(key)
        return keys

    def _next(self) -> Key | None:
        if self._pending.startswith(_PASTE_START):
            if _PASTE_END not in self._pending:
                return None
            pasted, _, self._pending = self._pending.removeprefix(_PASTE_START).partition(_PASTE_END)
            return Key("paste", pasted.replace("\r\n", "\n").replace("\r", "\n"))
        found = _KEY.match(self._pending)
        if not found or _UNFINISHED.fullmatch(self._pending):
            return None
        self._pending = self._pending[found.end() :]
        return Key(_NAME_OF.get(found[0], "character" if found[0].isprintable() else "other"), found[0])


@dataclass
class Draft:
    """The text on each side of the cursor."""

    before: str = ""
    after: str = ""

    @property
    def text(self) -> str:
        return self.before + self.after

    def take(self) -> str:
        text, self.before, self.after = self.text, "", ""
        return text

    def edit(self, key: Key) -> None:
        match key.name:
            case "character" | "paste":
                self.before += key.text
            case "newline":
                self.before += "\n"
            case "backspace":
                self.before = self.before[:-1]
            case "left":
                self.before, self.after = self.before[:-1], self.before[-1:] + self.after
            case "right":
                self.before, self.after = self.before + self.after[:1], self.after[1:]
            case "home":
                self.before, self.after = "", self.text
            case "end":
                self.before, self.after = self.text, ""
            case "erase":
                self.take()
