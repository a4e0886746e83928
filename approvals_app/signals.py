"""Each is sent inside the action's transaction."""

from django.dispatch import Signal

# approval, actor. It was allowed, declined or revoked. Every project in which a follow-up waits on it is locked.
approval_changed = Signal()
# notification
notification_made = Signal()
# stall. It is new, or what it says has changed.
stall_changed = Signal()
