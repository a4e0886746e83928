"""A real CLI at its usage limit. `benchmarks/run causes` brings every cause about, and waits out each recovery."""

from datetime import UTC, datetime

import pytest

from tests.support.stalls import card, cards, give_work, press, start_on_a_plan

pytestmark = pytest.mark.agents

WORDS = "You've hit your usage limit · resets 2:30am. Usage limit reached for gemini. [API Error: 500]"
_RAISED = """
from maiterm.core.models import Change
print(*Change.objects.filter(kind="stall", action="raised").values_list("data__cause", flat=True))
"""


def test_a_usage_limit_is_a_stall_and_the_words_for_one_are_not(setup):
    real = start_on_a_plan(setup)
    tab = real.tab
    give_work(tab)
    since = len(real.model.requests)
    real.submit(f"do:say {WORDS}")
    real.finish_turn("do:say", since=since)
    real.wake("Carry on")
    assert not {"error", "usage_limit"} & set(tab.installation.django(_RAISED).split())

    real.submit("do:limit 259200")
    found = card(tab, "usage_limit")
    assert tab.row()["status"] == "usage limit"
    if real.cli.name == "gemini":
        assert "Usage limit reached" in found["stall"]["detail"]
        return
    if real.cli.name == "claude":  # it asks what to do about a limit of days
        tab.wait_for(lambda: "Stop and wait" in card(tab, "usage_limit")["stall"]["detail"], "its dialog")
        press(tab, "usage_limit", "key_enter")
    [resets_at] = real.model.resets_at.values()
    resets = f"The limit resets at {datetime.fromtimestamp(resets_at, UTC):%Y-%m-%d}"
    tab.wait_for(lambda: resets in card(tab, "usage_limit")["text"], "the time of the reset")
    if real.cli.name != "opencode":
        press(tab, "usage_limit", "send")
        real.finish_turn("From maiterm", since=since)
        tab.wait_for(lambda: not cards(tab), "the card to go")
