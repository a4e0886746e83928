"""The tools that agents get, and the one way in which they are called."""

import logging
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from maiterm.common import limits
from maiterm.common.errors import Refused
from maiterm.common.text import printable, shorten
from maiterm.core.database import Threads, as_refusal, in_thread, in_waiting_thread, in_writing_thread
from maiterm.core.models import Tab
from maiterm.mcp.arguments import Schema, read_arguments

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: Schema
    # Called with the tab and the arguments that were given, as keywords. It returns the reply's text.
    handler: Callable[..., str]
    offered: Callable[[Tab], bool]
    read_only: bool = field(default=False, kw_only=True)
    # It may wait seconds for a host, so it runs on threads that no other tool needs.
    waits: bool = field(default=False, kw_only=True)


@dataclass(frozen=True)
class Reply:
    text: str
    is_error: bool = False


_tools: list[Tool] = []

# Each is given the tab and the bytes left in the reply, and returns text to add to it.
POSTSCRIPTS: list[Callable[[Tab, int], str]] = []


Settle = Callable[[bool], None]
_settling: ContextVar[list[Settle] | None] = ContextVar("settling", default=None)


def when_reply_has_left(settle: Settle) -> None:
    """For a postscript. `settle` is told whether the client was still there to take the reply."""
    if (waiting := _settling.get()) is None:  # the caller is in this process
        settle(True)
    else:
        waiting.append(settle)


def waits(name: str) -> bool:
    return any(tool.waits for tool in _tools if tool.name == name)


def threads_for(name: str) -> Threads:
    if waits(name):
        return in_waiting_thread
    return in_writing_thread if any(tool.name == name and not tool.read_only for tool in _tools) else in_thread


def register(*tools: Tool) -> None:
    """Tools may share a name, if no tab is ever offered more than one of them."""
    _tools.extend(tools)


def tools_for(tab: Tab) -> list[Tool]:
    return [tool for tool in _tools if tool.offered(tab)]


def call_tool(tab: Tab, name: str, arguments: dict[str, Any], *, settling: list[Settle] | None = None) -> Reply:
    """A caller that has yet to send the reply passes `settling`, and afterwards calls all that was added to it."""
    try:
        tool = _usable_tool(tab, name)
        reply = Reply(tool.handler(tab, **read_arguments(tool.schema, arguments)))
    except Exception as error:
        reply = _failure(error)
    text = _within_limit(printable(reply.text))
    unset = _settling.set(settling)
    try:
        for postscript in POSTSCRIPTS:
            text += postscript(tab, limits.REPLY_BYTES - len(text.encode()))
    except Exception:  # the call itself is done, and the agent must hear that
        logger.exception("Could not add to a reply")
    finally:
        _settling.reset(unset)
    return Reply(text, reply.is_error)


def _usable_tool(tab: Tab, name: str) -> Tool:
    if tab.state == Tab.State.ARCHIVED:
        raise Refused("tab_archived", "This tab is archived. Ask the user to restore it.")
    if usable := next((tool for tool in _tools if tool.name == name and tool.offered(tab)), None):
        return usable
    # A client may call a tool that it listed before a preference hid it.
    names = ", ".join(tool.name for tool in tools_for(tab)) or "none"
    raise Refused("unknown_tool", f"{shorten(name, 60)} is not available in this tab. Available: {names}.")


def _failure(error: Exception) -> Reply:
    if (refusal := as_refusal(error)) is None:
        logger.error("A tool failed", exc_info=error)
        refusal = Refused("server_error", "maiterm failed on this call. List to see what was saved; tell the user.")
    return Reply(str(refusal), is_error=True)


def _within_limit(text: str) -> str:
    """A last resort: tools that list keep to the limit themselves, and say how to get the rest."""
    if len(encoded := text.encode()) <= limits.REPLY_BYTES:
        return text
    mark = "\n[reply cut at 40 kB; ask for less at a time]"
    return encoded[: limits.REPLY_BYTES - len(mark)].decode(errors="ignore") + mark
