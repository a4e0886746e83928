import pytest

from maiterm.core.actors import SYSTEM
from maiterm.delivery import kinds
from maiterm.delivery.actions.outbox import queue_message

PATIENT = kinds.register(kinds.Kind("test_patient", "NOTE"))
URGENT = kinds.register(kinds.Kind("test_urgent", "NOW", urgent=True))


@pytest.fixture
def queue(tab):
    def queue(text="Look again.", *, urgent=False, **more):
        values = {"actor": SYSTEM, "tab": tab, "by_human": False, **more}
        return queue_message(kind=URGENT if urgent else PATIENT, text=text, **values)

    return queue
