"""Each is sent inside the action's transaction, with the project locked."""

from collections.abc import Callable

from django.dispatch import Signal

from maiterm.delivery.models import Message

# message, actor, changed (the names of the fields; none for a new message)
message_changed = Signal()
# message, actor. A human is about to have it typed again, or a shift to have it finished.
message_resending = Signal()
# message. It now needs a human; sent once for each cause.
alert_raised = Signal()
# snag. A sweep has begun to fail on a row.
snag_raised = Signal()

# Each is given a message and an alert for it, and says whether another card tells of that same trouble.
SHOWN_ELSEWHERE: list[Callable[[Message, str], bool]] = []
