"""Tries a condition once for its owner, and holds the variables that they hand over for one."""

import asyncio
from itertools import count

from maiterm.common import local_wire, lookup_wire, wire
from maiterm.host.answers import Answers
from maiterm.host.daemon import Host
from maiterm.host.scripts.conditions import keep_variables, run_condition
from maiterm.host.scripts.runner import Runner


async def run(host: Host) -> None:
    runner, numbers, under_way = Runner(host.home.folder("trials")), count(1), set[int]()

    async def try_once(
        *, script: str, folder: str, timeout_seconds: int, given: wire.ConditionInput
    ) -> lookup_wire.Trial:
        runner.keep_only(under_way)  # so that each starts with no state file
        under_way.add(number := next(numbers))
        try:
            ran = await run_condition(
                runner, number, script=script, folder=folder, timeout_seconds=timeout_seconds, given=given
            )
        finally:
            under_way.remove(number)
            runner.keep_only(under_way)
        return lookup_wire.Trial(
            result=ran.result, exit_code=ran.exit_code, detail=ran.detail, output=ran.output, seconds=ran.seconds
        )

    host.local.handle(local_wire.condition_variables, keep_variables)
    await asyncio.to_thread(runner.kill_leftovers)
    answers = Answers(host.link)
    answers.handle(lookup_wire.condition, try_once)
    await answers.run()
