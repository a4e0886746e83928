import errno
import os
import socket

import pytest

from maiterm.core.web.addresses import console_url
from maiterm.embedded.listeners import listen_for_the_console
from maiterm.host import launcher
from maiterm.host.family import census_pause


@pytest.mark.parametrize("cost", [0.001, 0.01, 0.05])
def test_the_census_starts_often_and_takes_under_a_hundredth_of_a_core(cost):
    times = [0.0]
    while times[-1] < 600:
        times.append(times[-1] + cost + census_pause(age=times[-1], cost=cost))
    assert sum(time < 1 for time in times) > 5
    assert len(times) * cost / times[-1] < 0.01


def test_an_agent_is_not_started_in_a_folder_that_macos_hides_from_it(tmp_path, monkeypatch):
    def scandir():
        raise PermissionError(errno.EPERM, "Operation not permitted")

    monkeypatch.chdir(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", scandir)
        with pytest.raises(OSError, match="Full Disk Access"):
            launcher.enter(str(tmp_path))


def test_on_a_mac_the_console_is_at_an_address_unless_another_program_has_it(monkeypatch, settings):
    settings.CONSOLE_HOST = "maiterm.localhost"
    monkeypatch.setattr("sys.platform", "darwin")
    with listen_for_the_console(0) as listener:
        assert (listener.family, console_url(host="127.0.0.1:9")) == (socket.AF_INET6, "http://[::1]:9/admin/")
        assert listen_for_the_console(listener.getsockname()[1]) is None
        assert console_url(host="127.0.0.1:9") == "http://maiterm.localhost:9/admin/"
