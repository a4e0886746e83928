"""From a key as the CLIs' settings spell it, such as `ctrl+enter`, to what a terminal sends for it."""

import re
from collections.abc import Iterable

from maiterm.common.errors import Refused

ENTER = "\r"
SHIFT_ENTER = "\x1b[13;2u"

_MODIFIERS = {"shift": 1, "alt": 2, "opt": 2, "option": 2, "meta": 2, "ctrl": 4, "control": 4, "cmd": 8, "super": 8}
_NAMED = {"enter": "\r", "return": "\r", "tab": "\t", "space": " "}
_FUNCTION_KEYS = "OP OQ OR OS [15~ [17~ [18~ [19~ [20~ [21~ [23~ [24~"
_FUNCTIONS = {f"f{number}": f"\x1b{code}" for number, code in enumerate(_FUNCTION_KEYS.split(), 1)}


def sequence(name: str) -> str:
    """Empty for a key that cannot be sent, or that could be taken for text."""
    *modifiers, base = re.split("[+-]", name.strip().lower())
    if not modifiers:
        return {"enter": ENTER, "return": ENTER, **_FUNCTIONS}.get(base, "")
    base = _NAMED.get(base, base)
    if len(base) != 1 or not set(modifiers) <= _MODIFIERS.keys() or (modifiers == ["shift"] and base != ENTER):
        return ""
    # The one form that tells Ctrl-Enter from Enter, and Ctrl-J from a line feed.
    return f"\x1b[{ord(base)};{1 + sum({_MODIFIERS[each] for each in modifiers})}u"


def choose(submit: Iterable[str], *, taken: Iterable[str] = (), label: str, setting: str) -> str:
    """Enter if it submits, or else the first key that does. `taken` are those that do something else as well."""
    unusable = {"", *map(sequence, taken)}
    if usable := [each for each in map(sequence, submit) if each not in unusable]:
        return ENTER if ENTER in usable else usable[0]
    raise Refused(
        "no_submit_key",
        f"{label} has no key that maiterm can press to submit a message. "
        f"Give {setting} a single key that does nothing else, such as ctrl+enter.",
    )
