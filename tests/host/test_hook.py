import asyncio
import json
import os
import sys
from contextlib import asynccontextmanager

import pytest

from maiterm.common.home import Home
from maiterm.host import hook, interlock
from maiterm.host.local import LocalSocket
from maiterm.host.sockets import socket_path
from tests.support.duties import eventually

PAYLOAD = {"hook_event_name": "SessionStart", "prompt": "naïve"}


@pytest.fixture
def home(tmp_path):
    made = Home(tmp_path / ("long-" * 30))
    yield made
    socket_path(made, "any").parent.unlink()


@pytest.fixture
def files(home):
    return home.folder("host", "tabs", "abc")


async def run_hook(files, *flags, text=None):
    process = await asyncio.create_subprocess_exec(
        *[sys.executable, "-I", "-S", hook.__file__, *flags],
        env={hook.FILES_VARIABLE: str(files), hook.LAUNCH_VARIABLE: "first"} if files else {},
        **dict.fromkeys(["stdin", "stdout", "stderr"], asyncio.subprocess.PIPE),
    )
    output, errors = await process.communicate((text or json.dumps(PAYLOAD)).encode())
    assert (process.returncode, errors) == (0, b"")
    return output.decode()


@asynccontextmanager
async def host_answering(home, handler):
    local = LocalSocket(home)
    local.handle("hook", handler)
    serving = asyncio.create_task(local.run())
    await eventually(socket_path(home, "host.sock").exists)
    yield
    serving.cancel()


def spooled(files):
    return [json.loads(path.read_text()) for path in sorted((files / hook.SPOOL_FOLDER).glob("*.json"))]


async def test_it_prints_the_hosts_reply_however_long_the_data_folders_path(home, files):
    async def answer(*, key, call, reply):
        return {"output": f"{key} {call['launch']} {call['payload']['prompt']}"}

    async with host_answering(home, answer):
        assert await run_hook(files, "--reply") == "abc first naïve"
        assert await run_hook(files) == ""


async def test_with_no_host_it_spools_and_prints_the_last_briefing(files):
    assert await run_hook(files, "--reply") == ""
    (files / hook.REPLIES_FILE).write_text(json.dumps({"SessionStart": "Earlier briefing"}))
    assert await run_hook(files, "--reply") == "Earlier briefing"
    assert [call["payload"] for call in spooled(files)] == [PAYLOAD, PAYLOAD]


async def test_a_host_that_hangs_does_not_hang_the_agent(home, files):
    async with host_answering(home, lambda **_: asyncio.Future()):
        await run_hook(files)
    assert len(spooled(files)) == 1


async def test_it_is_silent_outside_a_tab_and_on_nonsense(files):
    assert await run_hook(None, "--reply", "--interlock") == ""
    assert await run_hook(files / "removed", "--reply") == ""
    assert await run_hook(files, "--reply", text="not JSON") == ""


async def test_a_tools_huge_output_is_not_spooled(files):
    await run_hook(files, text=json.dumps(PAYLOAD | {"tool_response": "x" * 2**20}))
    assert spooled(files)[0]["payload"] == PAYLOAD


async def test_it_does_not_wait_for_a_host_that_has_gone_silent(files):
    with interlock.holding(files):
        os.utime(files / hook.INTERLOCK_FILE, (0, 0))
        await run_hook(files, "--interlock")
        assert interlock.marked_at(files) > 0


async def test_it_marks_the_tab_only_once_the_host_has_pressed_enter(files):
    with interlock.holding(files) as held:
        assert held
        os.utime(files / hook.INTERLOCK_FILE, (2**33, 2**33))  # a host that keeps renewing, however slow this test is
        waiting = asyncio.create_task(run_hook(files, "--interlock"))
        await run_hook(files)  # one that takes no lock starts later, and is through
        assert not waiting.done()
        assert interlock.marked_at(files) == 0
    await waiting
    assert interlock.marked_at(files) == spooled(files)[-1]["at"]
