"""The environment that the user's login shell sets up. It is kept in memory only."""

import asyncio
import json
import logging
import os
import pwd
import shlex
import signal
import sys
import time
from contextlib import suppress

from maiterm.common.environment import scrubbed

logger = logging.getLogger(__name__)

ANSWER_SECONDS = 10
_MARK = "maiterm-environment:"
_PRINT = f"import json, os; print(); print({_MARK!r} + json.dumps(dict(os.environ)), flush=True)"

_reading: tuple[float, asyncio.Task[dict[str, str]]] | None = None


async def login_environment(*, max_age: float = 300) -> dict[str, str]:
    """Callers share one reading, since a shell can take seconds to start."""
    global _reading
    if _reading is None or _reading[1].cancelled() or abs(time.time() - _reading[0]) > max_age:
        _reading = time.time(), asyncio.create_task(_read())
    return dict(await asyncio.shield(_reading[1]))


def account() -> dict[str, str]:
    """HOME, USER and SHELL. A container's user may have no entry in the password file."""
    try:
        entry = pwd.getpwuid(os.getuid())
        home, user, shell = entry.pw_dir, entry.pw_name, entry.pw_shell
    except KeyError:
        home, user, shell = "/", str(os.getuid()), ""
    known = {"HOME": home, "USER": user, "SHELL": shell or "/bin/sh"}
    return {name: os.environ.get(name) or value for name, value in known.items()}


async def _read() -> dict[str, str]:
    own = {name: value for name, value in scrubbed().items() if not name.startswith("MAITERM_")}
    start = {"PATH": os.defpath} | own | account()
    shell = start["SHELL"]
    # Most people export their keys in a file that only an interactive shell reads. Some such files never return.
    for flags in (["-l", "-i"], ["-l"]):
        with suppress(OSError, TimeoutError, ValueError):
            return await _ask([shell, *flags], start)
    logger.warning("%s did not give its login environment. Using the host's own.", shell)
    return start


async def _ask(shell: list[str], start: dict[str, str]) -> dict[str, str]:
    process = await asyncio.create_subprocess_exec(
        *shell,
        "-c",
        shlex.join([sys.executable, "-I", "-S", "-c", _PRINT]),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        env=start | {"TERM": "dumb"},
        cwd="/",
        start_new_session=True,
        limit=2**22,
    )
    assert process.stdout is not None
    try:
        # Not to the end of the output: a daemon that the profile starts can keep the pipe open.
        async with asyncio.timeout(ANSWER_SECONDS):
            async for line in process.stdout:
                if line.startswith(_MARK.encode()):
                    return dict(json.loads(line[len(_MARK) :]))
        raise ValueError("The shell printed no environment.")
    except (TimeoutError, asyncio.CancelledError):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        raise
    finally:
        with suppress(TimeoutError):
            async with asyncio.timeout(1):
                await process.wait()
