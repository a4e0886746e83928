"""The environment of maiterm's own processes, which start inside other people's projects."""

import os
import sys
from collections.abc import Mapping

from maiterm.common.protocol import TAB_TOKEN_VARIABLE, TAB_VARIABLES_PREFIX

_KEPT = {
    *("HOME", "USER", "LOGNAME", "SHELL", "PATH", "LANG", "TZ", "TMPDIR", "TERM"),
    # What it takes to reach the desktop, for a browser or a notification, and the SSH agent, for a tunnel.
    *("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "BROWSER", "SSH_AUTH_SOCK"),
}
_KEPT_PREFIXES = ("MAITERM_", "LC_", "XDG_")


def scrubbed(environment: Mapping[str, str] = os.environ) -> dict[str, str]:
    """An environment with none of the caller's secrets, and nothing that would steer Python, Django or Celery."""
    return {
        name: value
        for name, value in environment.items()
        if (name in _KEPT or name.startswith(_KEPT_PREFIXES)) and not name.startswith(TAB_VARIABLES_PREFIX)
    }


def inside_agent() -> bool:
    return TAB_TOKEN_VARIABLE in os.environ


def python_module(module: str, *arguments: str) -> list[str]:
    """The command that runs one of our modules, blind to the current folder and to PYTHONPATH."""
    # The host reads paths and environments alike, whatever the locale of the shell that happened to start it.
    encoding = ["-X", "utf8"] * module.startswith("maiterm.host")
    return [sys.executable, *encoding, "-I", "-m", module, *arguments]


def use_own_settings() -> None:
    """Keep another project's Django and Celery variables from steering this process."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "maiterm.settings"
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
