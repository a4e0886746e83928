"""How core tells the layers above it. Each is sent inside the action's transaction, with its project locked."""

from typing import Any

from django.dispatch import Signal

# tab, actor. A receiver may return a sentence on what it released or cancelled.
tab_closed = Signal()
# tab, actor
tab_archived = Signal()
tab_restored = Signal()
tab_deleting = Signal()
# tab, actor. Anything else about a tab changed: its state, its agent, its flags.
tab_changed = Signal()
# tab, human_quit, in_turn. Its agent has gone, and `tab_changed` has told of that.
agent_exited = Signal()
# launch, actor
launch_changed = Signal()
# preferences, changed (the names of the switches), actor. Every project that the user has a tab in is locked.
preferences_changed = Signal()
# tab, session_id, items, whole. The runtime's own to-do list changed.
todos_reported = Signal()
# token, actor
token_revoked = Signal()


def sentences(replies: list[tuple[Any, Any]]) -> list[str]:
    return [reply for _, reply in replies if reply]
