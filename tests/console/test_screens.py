import pytest

from maiterm.common.errors import NotFound
from maiterm.console import screens
from tests.factories import HostFactory
from tests.support.clients import HostEnd


def test_a_host_is_told_to_read_a_screen_only_while_someone_watches(tab, host_end):
    assert host_end.section("watched") == []
    watcher = screens.start_watching(tab)
    assert [row["tab"] for row in host_end.section("watched")] == [tab.pk]
    assert HostEnd(HostFactory()).section("watched") == []
    screens.stop_watching(watcher)
    assert host_end.section("watched") == []


def test_a_watcher_whose_server_died_lapses(clock, tab, host_end):
    screens.start_watching(tab)
    clock.shift(screens.LEASE)
    assert host_end.section("watched") == []


def test_a_host_cannot_show_a_screen_for_anothers_tab(tab):
    with pytest.raises(NotFound):
        HostEnd(HostFactory()).request("screen.show", tab=tab.pk, capture="Allow it", columns=80)
