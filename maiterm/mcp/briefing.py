"""The briefing: what an agent reads each time that its context is new or has been condensed."""

from collections.abc import Callable
from dataclasses import dataclass

from maiterm.common.text import printable
from maiterm.core.access import why_cut_off
from maiterm.core.models import Tab


@dataclass(frozen=True)
class Part:
    """One app's share. Each function returns "" while its feature is off, so that agents hear nothing of it."""

    position: int
    # A sentence or two that stay true for the session. Some clients show only the first 250 characters.
    instruction: Callable[[Tab], str]
    # The tab's rows as they are now, kept short.
    state: Callable[[Tab], str]


_parts: list[Part] = []


def register(part: Part) -> None:
    _parts.append(part)
    _parts.sort(key=lambda each: each.position)


def instructions(tab: Tab) -> str:
    """For the MCP handshake. A tab with no terminal has no hooks, so this is all the briefing that it gets."""
    return _joined([part.instruction(tab) for part in _parts]) if tab.has_terminal else briefing(tab)


def briefing(tab: Tab) -> str:
    if reason := why_cut_off(tab):
        return f"maiterm: its tools do not work in this tab, since {reason}."
    body = _joined([part.instruction(tab) for part in _parts] + [part.state(tab) for part in _parts])
    return body and printable(f"maiterm: you are tab “{tab.name}” in project “{tab.project.name}”.\n\n{body}")


def _joined(paragraphs: list[str]) -> str:
    return printable("\n\n".join(paragraph for paragraph in paragraphs if paragraph))
