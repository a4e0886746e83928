"""Making up for what some terminals and some releases of tmux lack."""

import shlex
import shutil
import sys
from collections.abc import Iterator

from maiterm.host.duties.status_line import clipboard
from maiterm.host.tmux import Tmux, find_tmux, literal

# Terminal.app sends the F13 to F20 of a VT220 for these, which tmux takes for other keys.
TERMINAL_APP_KEYS = {f"S-F{key}": f"\x1b[{code}~" for key, code in enumerate((25, 26, 28, 29, 31, 32, 33, 34), 5)}

_NAMED_KEYS = ("Space", "Enter", "Tab", "BTab", "BSpace", "DC", "Up", "Down", "Left", "Right", "Home", "End")
_AFTER_CYRILLIC = 0x500


async def make_up(tmux: Tmux) -> None:
    version = await tmux.run("display-message", "-p", "#{version}")
    if version.startswith("3.2"):
        await tmux.run("source-file", "-", stdin="".join(_keys_that_end_scrolling()))
    # Terminal.app ignores OSC 52, and tmux.conf keeps some releases from sending it.
    is_silent = "Ms@" in await tmux.run("show-options", "-sv", "terminal-overrides")
    ways = [way for way in (shutil.which("pbcopy"), clipboard.TERMINALS * is_silent) if way]
    if ways:
        copy = shlex.join([sys.executable, "-I", "-S", clipboard.__file__, find_tmux(), str(tmux.socket)])
        command = f"{literal(copy)} #{{q:session_name}} {literal(shlex.join(ways))}"
        hook = shlex.join(["if-shell", "-b", command, ""])
        await tmux.run("set-hook", "-g", "pane-set-clipboard", hook)


def _keys_that_end_scrolling() -> Iterator[str]:
    """In tmux 3.2 a binding cannot pass on the key that ran it, so each key needs one of its own."""
    letters = (chr(code) for code in range(ord("!"), _AFTER_CYRILLIC) if chr(code).isprintable() and code != ord("q"))
    controls = (f"C-{letter}" for letter in "abcdefgklnopqrstuvwxy")
    for key in (*letters, *controls, *_NAMED_KEYS):
        bound, sent = (r"\;", "-H 3b") if key == ";" else (shlex.quote(key), f"-- {shlex.quote(key)}")
        yield f"bind-key -T copy-mode -- {bound} {{ send-keys -X cancel ; send-keys {sent} }}\n"
