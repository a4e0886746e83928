"""Each is sent with `service` and `actor`, inside the action's transaction, with the project locked."""

from django.dispatch import Signal

# It has come up.
service_ready = Signal()
# It was running, and has stopped or crashed. `queries.ending` says which.
service_stopped = Signal()
# Its row is about to be deleted.
service_removed = Signal()
