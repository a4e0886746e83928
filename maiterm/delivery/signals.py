"""Each is sent inside the action's transaction, with the project locked."""

from django.dispatch import Signal

# message, actor. Its state, its hold or its alert changed.
message_changed = Signal()
# message. It now needs a human; sent once for each cause.
alert_raised = Signal()
