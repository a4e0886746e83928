"""The options and key bindings that all tabs share."""

import shlex
import sys

from maiterm.common.home import Home
from maiterm.host.duties.status_line import drawing, press, shortfalls
from maiterm.host.local import SOCKET_NAME
from maiterm.host.sockets import socket_path
from maiterm.host.terminal_preferences import TerminalPreferences
from maiterm.host.tmux import Tmux, literal

# tmux outlives the host, so it remembers which keys to give back to the agent.
_BOUND_OPTION = "@maiterm_keys"
_TABLES = ("root", "copy-mode")  # the second applies while the agent's pane is scrolled back
_CLICKS = {"follow-ups": "MouseDown1StatusLeft", "pill": "MouseDown1Status", "toggle": "MouseDown1StatusRight"}
_NO_HOST = "display-message -d 3000 'maiterm is not running. Start it with: maiterm up --detach'"


async def apply(tmux: Tmux, home: Home, preferences: TerminalPreferences) -> None:
    bound = (await tmux.run("show-options", "-gqv", _BOUND_OPTION)).split()
    keys = list(preferences.keys.items())
    spellings = {action: spelt for action, key in keys if (spelt := shortfalls.TERMINAL_APP_KEYS.get(key))}
    keys += [(action, f"User{index}") for index, action in enumerate(spellings)]
    options = {
        _BOUND_OPTION: " ".join(key for _, key in keys),
        "status": "on" if preferences.status_line else "off",
        "status-interval": str(drawing.REDRAW_SECONDS),
        "status-style": drawing.BASE_STYLE,
        "status-format[0]": drawing.status_format(preferences),
        "message-style": "bg=colour238,fg=colour255",
        "pane-border-style": "fg=colour240",
        "pane-active-border-style": "fg=colour81",
    }
    await shortfalls.make_up(tmux)
    await tmux.batch(
        *(["unbind-key", "-q", "-T", table, key] for key in bound for table in _TABLES),
        ["set-option", "-s", "user-keys", ",".join(spellings.values())],
        *(["set-option", "-g", name, value] for name, value in options.items()),
        *(["bind-key", "-n", click, *_command(home, action)] for action, click in _CLICKS.items()),
        *(["bind-key", "-T", table, key, *_command(home, action)] for action, key in keys for table in _TABLES),
    )


def _command(home: Home, action: str) -> list[str]:
    command = shlex.join([sys.executable, "-I", "-S", press.__file__, str(socket_path(home, SOCKET_NAME)), action])
    # Unlike run-shell, if-shell never puts its output over the agent's pane.
    return ["if-shell", "-b", f"! {literal(command)} #{{q:session_name}}", _NO_HOST]
