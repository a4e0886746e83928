import asyncio
import os

import pytest

from maiterm.host import processes
from tests.support.duties import alive, pids_in


@pytest.mark.parametrize("kernel_helps", [True, False])
async def test_an_exit_is_noticed(monkeypatch, kernel_helps):
    if not kernel_helps:
        monkeypatch.delattr(os, "pidfd_open", raising=False)
        monkeypatch.setattr(processes, "POLL_SECONDS", 0.01)
    child = await asyncio.create_subprocess_exec("cat", stdin=asyncio.subprocess.PIPE)
    watching = asyncio.create_task(processes.exited(child.pid))
    assert not (await asyncio.wait([watching], timeout=0.05))[0]
    child.stdin.close()
    await watching
    await child.wait()
    await processes.exited(child.pid)


async def test_an_agent_behind_a_wrapper_is_ended_even_if_it_ignores_the_request(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "GRACE_SECONDS", 0.2)
    script = "sh -c 'trap \"\" TERM; echo $$ > pid; exec sleep 600' & wait"
    wrapper = await asyncio.create_subprocess_exec("sh", "-c", script, cwd=tmp_path, start_new_session=True)
    inner = await pids_in(tmp_path / "pid")
    await processes.end_group(wrapper.pid)
    await processes.exited(*inner)
    await wrapper.wait()
    assert not alive(wrapper.pid, *inner)
