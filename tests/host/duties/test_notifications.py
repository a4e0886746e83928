import json
import sys
from types import SimpleNamespace

import pytest

from maiterm.common.home import Home
from maiterm.host.duties import notifications
from tests.support.duties import running


def row(number, key="script", title="Allow a watch script?", body="api"):
    return {"id": number, "key": key, "title": title, "body": body, "url": ""}


@pytest.fixture
def desktop(tmp_path, monkeypatch):
    """An empty PATH on Linux, to which a test adds programs that note their arguments."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(notifications, "sys", SimpleNamespace(platform="linux"))
    log = tmp_path / "calls"

    def install(name, then=""):
        note = f"print(json.dumps(sys.argv[1:]), file=open({str(log)!r}, 'a'), flush=True)"
        (tmp_path / name).write_text(f"#!{sys.executable}\nimport json, sys\n{note}\n{then}")
        (tmp_path / name).chmod(0o755)

    return SimpleNamespace(install=install, calls=lambda: [json.loads(line) for line in log.read_text().splitlines()])


@pytest.fixture
async def show(desktop, tmp_path):
    async with running(notifications, Home(tmp_path / "home")) as link:

        async def show(*rows):
            link.send("notifications", list(rows))
            await link.reported("notification.shown", id=rows[-1]["id"])

        yield show


async def test_each_is_shown_once_and_the_same_key_replaces(desktop, show):
    desktop.install("notify-send", "print(41)")
    await show(row(1))
    await show(row(1), row(2), row(3, key="question"))
    assert [call[2] for call in desktop.calls()] == ["--replace-id=0", "--replace-id=41", "--replace-id=0"]


async def test_text_is_neither_an_option_nor_markup(desktop, show):
    desktop.install("notify-send")
    await show(row(1, title="--help\x1b", body="<a href='x'>C:\\new</a> & $(id)"))
    assert desktop.calls()[0][-3:] == ["--", "--help", "&lt;a href='x'&gt;C:\\\\new&lt;/a&gt; &amp; $(id)"]


async def test_gdbus_serves_where_there_is_no_notify_send(desktop, show):
    desktop.install("gdbus", "print('(uint32 9,)')")
    await show(row(1), row(2, title="it's", body="a\\b\nc"))
    assert desktop.calls()[1][-7:-3] == ["uint32 9", "''", r"'it\'s'", r"'a\\b\nc'"]


async def test_an_old_notify_send_is_called_without_the_options_that_it_lacks(desktop, show):
    desktop.install("notify-send", "sys.exit('--print-id' in sys.argv)")
    await show(row(1))
    assert desktop.calls()[-1] == ["--app-name=maiterm", "--", "Allow a watch script?", "api"]


async def test_on_macos_text_is_an_argument_and_never_applescript(desktop, show):
    notifications.sys.platform = "darwin"
    desktop.install("osascript")
    await show(row(1, body='" & (do shell script "id") & "'))
    ((_, source, *arguments),) = desktop.calls()
    assert "shell script" not in source
    assert arguments == ["--", "Allow a watch script?", '" & (do shell script "id") & "']


async def test_a_desktop_that_hangs_or_is_absent_holds_nothing_up(desktop, show, monkeypatch):
    monkeypatch.setattr(notifications, "_SECONDS_TO_SHOW", 0.1)
    await show(row(1))
    desktop.install("gdbus", "import time; time.sleep(600)")
    await show(row(2))
