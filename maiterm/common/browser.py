import os
import sys
import webbrowser


def open_in_browser(url: str) -> bool:
    """Open a desktop browser. With no desktop it opens nothing: a text browser would take over the terminal."""
    desktop = sys.platform == "darwin" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    return desktop and webbrowser.open(url)
