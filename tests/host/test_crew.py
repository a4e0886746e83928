import asyncio

import pytest

from maiterm.host import crew
from tests.support.duties import eventually


async def fail():
    raise OSError("The socket closed.")


async def test_a_job_whose_task_group_fails_starts_again(monkeypatch):
    monkeypatch.setattr(crew, "PAUSE_SECONDS", 0)
    runs = []

    async def job():
        runs.append(1)
        if len(runs) == 1:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(fail())

    await crew.keep_trying("job", job)
    assert len(runs) == 2


async def test_a_job_that_fails_as_it_is_stopped_stays_stopped():
    began = []

    async def job():
        try:
            began.append(1)
            await asyncio.Future()
        finally:
            await fail()

    running = asyncio.create_task(crew.keep_trying("job", job))
    await eventually(lambda: began)
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    assert began == [1]
