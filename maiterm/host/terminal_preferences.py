"""How tabs look and which keys they take on this machine. Keyboards differ, so the server does not keep these."""

import json
import re
import sys
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from maiterm.common.errors import Invalid
from maiterm.common.home import Home, write_private

FILE_NAME = "terminal.json"
NO_KEY = "none"
NARROWEST, WIDEST = 24, 500

_MODIFIERS = {"C": "Ctrl", "M": "Alt", "S": "Shift"}
_KEY = re.compile(r"((?:[CMS]-)*)(F[1-9]|F1[0-2]|Space|Up|Down|Left|Right|Home|End|[a-z0-9\\\]^_,./=])")
# To a terminal the first three are Backspace or Tab, a line feed and Enter. Ctrl-Z leaves the tab.
_TAKEN = ("C-h", "C-i", "C-j", "C-m", "C-z")


@dataclass(frozen=True)
class TerminalPreferences:
    status_line: bool = True
    # Gemini CLI and opencode use most other function keys, and on a Mac, Alt types accents.
    panel_key: str = "F5"
    waiting_key: str = "S-F5"
    paste_key: str = "C-F5"
    panel_width: int = 44

    @classmethod
    def load(cls, home: Home) -> "TerminalPreferences":
        """The defaults, if the file is missing or was edited into something that `changed` would refuse."""
        # macOS keeps Ctrl-F5 for itself.
        usual = cls(paste_key="S-F6") if sys.platform == "darwin" else cls()
        try:
            stored = json.loads((home.path / FILE_NAME).read_text())
            return usual.changed(**{known.name: stored[known.name] for known in fields(cls) if known.name in stored})
        except (OSError, ValueError, TypeError, Invalid):
            return usual

    def save(self, home: Home) -> None:
        write_private(home.create().path / FILE_NAME, json.dumps(asdict(self), indent=1))

    def changed(self, **values: Any) -> "TerminalPreferences":
        values |= {name: _key(value) for name, value in values.items() if name.endswith("_key")}
        new = replace(self, **values)
        if len(set(new.keys.values())) < len(new.keys):
            raise Invalid("invalid", "That key already does something else. See: maiterm preferences")
        if not (isinstance(new.panel_width, int) and NARROWEST <= new.panel_width <= WIDEST):
            raise Invalid("invalid", f"panel_width is a number of columns, from {NARROWEST} to {WIDEST}.")
        return new

    @property
    def keys(self) -> dict[str, str]:
        """tmux's name for the key of each action that has one."""
        every = {"panel": self.panel_key, "waiting": self.waiting_key, "paste": self.paste_key}
        return {action: key for action, key in every.items() if key != NO_KEY}

    def label(self, action: str) -> str:
        """Such as `Shift-F5`; empty for an action with no key."""
        return re.sub("([CMS])-", lambda found: f"{_MODIFIERS[found[1]]}-", self.keys.get(action, ""))


def _key(given: object) -> str:
    """Takes `Alt-t` or `alt+t` as well as `M-t`."""
    *modifiers, last = re.split(r"[-+](?=.)", str(given))
    if last.lower() == NO_KEY:
        return NO_KEY
    letters = {word.lower(): letter for letter, name in _MODIFIERS.items() for word in (letter, name)}
    prefix = "".join(sorted({f"{letters.get(word.lower(), word)}-" for word in modifiers}))
    key = prefix + (last.capitalize() if len(last) > 1 else last.lower())
    found = _KEY.fullmatch(key)
    if not found or key in _TAKEN or not (found[2].startswith("F") or "C-" in prefix or "M-" in prefix):
        advice = f"Give a function key, a key with Ctrl or Alt such as Alt-s, or {NO_KEY}."
        raise Invalid("invalid", f"{given!r} cannot be taken from the agent. {advice}")
    return key
