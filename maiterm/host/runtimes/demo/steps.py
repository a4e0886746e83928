"""What each step of a script does. docs/reference/runtimes.md lists them."""

import asyncio
import json
import os
import random
import re
import signal
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from maiterm.common.text import shorten
from maiterm.host.runtimes.demo.agent import Agent, TurnOver
from maiterm.host.runtimes.demo.play import Step

_ROW_ID = re.compile(r"^\W*?#(\d+)", re.MULTILINE)
_NAME = re.compile(r"\$(\w+)")


async def perform(agent: Agent, step: Step) -> None:
    try:
        if step.verb not in _VERBS:
            raise ValueError(f"the steps are {', '.join(_VERBS)}")
        argument = _NAME.sub(lambda found: agent.session.names.get(found[1], found[0]), step.argument)
        await _VERBS[step.verb](agent, argument)
    except ValueError as error:
        agent.record("bad_step", text=f"{step.verb}: {error}")
        agent.show("error", f"I cannot do `{step.verb}`: {error}.")


async def _say(agent: Agent, text: str) -> None:
    agent.show("say", text)


async def _tool(agent: Agent, call: str) -> None:
    """`NAME {json} -> a b` also binds $a and $b to the ids that start the reply's lines."""
    name, _, rest = call.partition(" ")
    rest = rest.strip() or "{}"
    arguments, end = json.JSONDecoder().raw_decode(rest)
    agent.show("tool", f"{name} {shorten(json.dumps(arguments, ensure_ascii=False), 60)}")
    reply, failed = await agent.link.call_tool(name, arguments)
    agent.session.names.update(zip(rest[end:].partition("->")[2].split(), _ROW_ID.findall(reply), strict=False))
    agent.show("error" if failed else "reply", reply)
    agent.record("tool", name=name, arguments=arguments, text=reply, failed=failed)
    if failed:  # what follows was written on the assumption that this worked
        await agent.hook("turn_ended")
        raise TurnOver


async def _slow(agent: Agent, seconds: str) -> None:
    await asyncio.sleep(_seconds(seconds))


async def _hang(agent: Agent, _: str) -> None:
    await asyncio.Future()


async def _write(agent: Agent, what: str) -> None:
    name, _, line = what.partition(" ")
    path = Path(name).resolve()
    if Path.cwd() not in path.parents:
        raise ValueError("it takes a path inside the agent's folder, then the text")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{line}\n", encoding="utf-8")
    except OSError as error:
        raise ValueError(f"{name}: {error.strerror}") from error
    agent.show("tool", f"Wrote {name}")
    agent.record("write", path=str(path), text=line)


async def _permission(agent: Agent, within: str) -> None:
    await asyncio.sleep(random.uniform(0, _seconds(within)))
    await _with_leave(agent, agent.ask, "Allow the demo agent to pretend to run a command?")


async def _request(agent: Agent, command: str) -> None:
    await _with_leave(agent, agent.request, command or "true")


async def _with_leave(agent: Agent, ask: Callable[[str], Awaitable[bool]], text: str) -> None:
    await agent.hook("dialog")
    if not await ask(text):
        agent.show("error", "Denied.")
        raise TurnOver
    await agent.hook("tool")
    agent.show("say", "Allowed.")


async def _fail(agent: Agent, _: str) -> None:
    agent.show("error", "API error: scripted failure")
    await agent.hook("turn_failed", detail="API error: scripted failure")
    raise TurnOver


async def _limit(agent: Agent, seconds: str) -> None:
    resets_at = time.time() + _seconds(seconds)
    agent.show("error", "Usage limit reached.")
    await agent.hook("turn_failed", detail="Usage limit reached.", resets_at=str(resets_at))
    raise TurnOver


async def _picker(agent: Agent, _: str) -> None:
    agent.display.picker = True


async def _clock(agent: Agent, _: str) -> None:
    async def tick() -> None:
        while True:
            agent.paint()
            await asyncio.sleep(0.5)

    agent.display.clock = True
    agent.spawn(tick())


async def _suggest(agent: Agent, text: str) -> None:
    agent.display.suggestion = text


async def _ignore_enter(agent: Agent, _: str) -> None:
    agent.ignores_enter = True


async def _late_hook(agent: Agent, seconds: str) -> None:
    agent.hook_delay = _seconds(seconds)


async def _slow_start(agent: Agent, seconds: str) -> None:
    agent.session.slow_start = _seconds(seconds)
    agent.session.save(agent.link.home)


async def _quit(agent: Agent, _: str) -> None:
    agent.finish()


async def _crash(agent: Agent, _: str) -> None:
    os.kill(os.getpid(), signal.SIGKILL)


def _seconds(text: str) -> float:
    return float(text.split()[0]) if text else 0


_VERBS: dict[str, Callable[[Agent, str], Awaitable[None]]] = {
    "say": _say,
    "tool": _tool,
    "slow": _slow,
    "hang": _hang,
    "write": _write,
    "permission": _permission,
    "request": _request,
    "fail": _fail,
    "limit": _limit,
    "picker": _picker,
    "clock": _clock,
    "suggest": _suggest,
    "ignore-enter": _ignore_enter,
    "late-hook": _late_hook,
    "slow-start": _slow_start,
    "quit": _quit,
    "crash": _crash,
}
