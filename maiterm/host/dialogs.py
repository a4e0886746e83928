"""Telling whether a screen is still the one that a human saw."""

import hashlib
import re

from maiterm.host.runtimes.screen import Screen, squeezed

# Spinners, the dot that blinks beside a waiting tool, and running times.
_RESTLESS = re.compile(r"[\u2800-\u28ff⊶⊷]|^[●⏺•◦]|\b(?:\d+[hm] )*\d+(?:\.\d)?s(?=\)| [•·])", re.MULTILINE)
_BACKGROUND = re.compile(r"\x1b\[48;[0-9;]+m")


def digest(screen: Screen) -> str:
    """Backgrounds count, since some dialogs mark the chosen option by nothing else."""
    steady = [squeezed(_RESTLESS.sub("", screen.text)), *_BACKGROUND.findall(screen.capture)]
    return hashlib.sha256("".join(steady).encode()).hexdigest()[:32]
