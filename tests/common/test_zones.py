import shutil
import time
from datetime import UTC, datetime
from importlib.resources import files
from zoneinfo import ZoneInfo

import pytest
from django.utils import timezone

from followups_app import times
from maiterm.common import zones
from maiterm.common.errors import Invalid
from maiterm.core.actions.hosts import host_connected


@pytest.fixture
def zone_under(monkeypatch):
    def zone_under(setting):
        monkeypatch.setenv("TZ", setting)
        return zones.local_zone()

    yield zone_under
    monkeypatch.undo()
    time.tzset()


def offsets(name):
    year = datetime.now(UTC).year + 1
    return [f"{datetime(year, month, 15, tzinfo=ZoneInfo(name)):%z}" for month in (1, 7)]


@pytest.mark.parametrize(
    ("setting", "winter", "summer"),
    [
        ("JST-9", "+0900", "+0900"),
        ("UTC+3", "-0300", "-0300"),
        ("EST5", "-0500", "-0500"),
        ("<+0545>-5:45", "+0545", "+0545"),
        ("CET-1CEST,M3.5.0,M10.5.0/3", "+0100", "+0200"),
        (":Australia/Sydney", "+1100", "+1000"),
        ("UTC0", "+0000", "+0000"),
        ("", "+0000", "+0000"),
    ],
)
def test_any_spelling_of_a_zone_is_understood(zone_under, setting, winter, summer):
    assert offsets(zone_under(setting)) == [winter, summer]


def test_a_copied_zone_file_is_understood(zone_under, tmp_path):
    copy = shutil.copy(files("tzdata.zoneinfo.Asia") / "Kolkata", tmp_path / "localtime")
    assert offsets(zone_under(f":{copy}")) == ["+0530", "+0530"]


@pytest.mark.parametrize("setting", ["Europe/Berlim", "ODD-9:17", "AAA3BBB,M2.1.0,M8.1.0"])
def test_a_zone_that_has_no_name_is_not_guessed_at(zone_under, host, setting):
    host_connected(host=host, connection="c", version="1", time_zone=zone_under(setting))
    now = timezone.now()
    for local in ("09:00", f"{now:%Y-%m-%d}T23:59"):
        with pytest.raises(Invalid, match="TZ setting of laptop"):
            times.at_time(local, host, now)
    assert times.at_time("2027-03-02T09:00+09:00", host, datetime(2027, 3, 1, tzinfo=UTC)).hour == 0
