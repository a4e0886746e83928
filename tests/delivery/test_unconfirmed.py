"""An unconfirmed message stays in Decisions, whatever its host reports next."""

from maiterm.delivery import queries
from maiterm.delivery.actions.attempts import unconfirm_forgotten


def alerts(operator):
    return [message.alert for message in queries.alerts_for(operator)]


def test_a_second_attempt_that_goes_unconfirmed_is_shown_too(queue, host_end, host, operator):
    message = queue()
    host_end.request("message.claim", id=message.pk, attempt=1)
    unconfirm_forgotten(host=host, in_flight=[])
    host_end.request("message.release", id=message.pk, attempt=1)
    assert alerts(operator) == []
    host_end.request("message.claim", id=message.pk, attempt=2)
    unconfirm_forgotten(host=host, in_flight=[])
    assert alerts(operator) == ["unconfirmed"]


def test_a_dialog_that_comes_and_goes_does_not_hide_it(queue, host_end, host, operator):
    message = queue()
    host_end.request("message.claim", id=message.pk, attempt=1)
    unconfirm_forgotten(host=host, in_flight=[])
    for detail in ("It stopped at a dialog.", ""):
        host_end.request("message.trouble", id=message.pk, detail=detail)
    assert alerts(operator) == ["unconfirmed"]
