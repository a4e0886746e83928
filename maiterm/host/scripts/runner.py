"""One run of a watch script, from its text to a verdict."""

import asyncio
import json
import os
import shutil
import signal
import sys
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path

from maiterm.common.environment import python_module
from maiterm.common.text import duration
from maiterm.host.family import describe_exit, kill_marked
from maiterm.host.login import account
from maiterm.host.scripts.supervisor import BACKSTOP_SECONDS, Ending, Job

STATE_VARIABLE = "MAITERM_WATCH_STATE"


class Result(StrEnum):
    PASSED = "passed"
    NOT_YET = "not_yet"
    BROKEN = "broken"
    VOID = "void"  # through no fault of the script, so it must not count


@dataclass(frozen=True)
class Outcome:
    result: Result
    detail: str = ""
    exit_code: int | None = None
    output: str = ""
    truncated: bool = False
    seconds: float = 0.0


class Runner:
    """Keeps each follow-up's script and state file in a folder of its own under `root`."""

    def __init__(self, root: Path) -> None:
        self._root = root

    async def run(
        self,
        *,
        follow_up: int,
        script: str,
        folder: str,
        timeout_seconds: float,
        path: str,
        variables: Mapping[str, str] = {},
        masked: Collection[str] = (),
    ) -> Outcome:
        """Run the script with `path` as its PATH. When this returns or is cancelled, all that it started is gone."""
        if problem := _folder_problem(folder):
            return Outcome(Result.BROKEN, problem)
        files = self._root / str(follow_up)
        state = str(files / "state")
        started = time.monotonic()
        try:
            command = _install(script, files)
            environment = {**variables, **_environment(path, state)}
            ending = await _supervise(Job(command, folder, environment, timeout_seconds, list(masked)))
        except OSError as error:
            return Outcome(Result.VOID, f"maiterm could not start the run: {error.strerror}")
        seconds = round(time.monotonic() - started, 3)
        if ending is None:
            await asyncio.to_thread(kill_marked, STATE_VARIABLE, state.__eq__)
            return Outcome(Result.BROKEN, "the process that supervised it was killed", seconds=seconds)
        result, detail = _verdict(ending, timeout_seconds)
        return Outcome(result, detail, ending.exit_code, ending.output, ending.truncated, seconds)

    def kill_leftovers(self) -> None:
        """For when an earlier host and both supervising processes of a run were all killed."""
        kill_marked(STATE_VARIABLE, lambda state: Path(state).parent.parent == self._root)

    def keep_only(self, follow_ups: Collection[int]) -> None:
        wanted = {str(follow_up) for follow_up in follow_ups}
        for files in self._root.iterdir():
            if files.name not in wanted:
                shutil.rmtree(files, ignore_errors=True)


def _folder_problem(folder: str) -> str:
    # Approval was given for a resolved folder. A link put in its place since then leads somewhere else.
    if (resolved := os.path.realpath(folder)) != folder:
        return f"its folder {folder} now leads to {resolved}, where it was not allowed to run"
    return "" if os.path.isdir(folder) else f"its folder {folder} is gone"  # noqa: PTH112 (Path.is_dir can raise)


def _install(script: str, files: Path) -> list[str]:
    """Write the script down, and return the command that runs it."""
    files.mkdir(mode=0o700, parents=True, exist_ok=True)
    source = files / "script"
    source.unlink(missing_ok=True)  # the last run could have put a link there
    source.write_bytes(script.encode())
    # Read here and not by the kernel, so that it means the same on Linux and macOS, and works on a noexec mount.
    interpreter = script.partition("\n")[0][2:].split() if script.startswith("#!") else []
    return [*(interpreter or ["/bin/sh"]), str(source)]


def _environment(path: str, state: str) -> dict[str, str]:
    user = account()
    return {
        "PATH": path,
        "HOME": user["HOME"],
        "USER": user["USER"],
        "LOGNAME": user["USER"],
        "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
        STATE_VARIABLE: state,
    }


async def _supervise(job: Job) -> Ending | None:
    supervisor = await asyncio.create_subprocess_exec(
        *python_module("maiterm.host.scripts.supervisor"),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        env={},  # a script can read its parent's environment
        start_new_session=True,  # a signal to the host's process group must leave it alive to clear up
    )
    assert supervisor.stdin is not None
    assert supervisor.stdout is not None
    try:
        supervisor.stdin.write(json.dumps(asdict(job)).encode() + b"\n")
        async with asyncio.timeout(job.timeout_seconds + 2 * BACKSTOP_SECONDS):
            report = await supervisor.stdout.read()
    except TimeoutError:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(supervisor.pid, signal.SIGKILL)
        return None
    finally:
        supervisor.stdin.close()
        await supervisor.wait()
    try:
        return Ending(**json.loads(report))
    except (ValueError, TypeError):
        return None


def _verdict(ending: Ending, timeout_seconds: float) -> tuple[Result, str]:
    match ending.exit_code:
        case 0:
            return Result.PASSED, ""
        case 1:
            return Result.NOT_YET, ""
        case None if ending.start_error:
            return Result.BROKEN, f"it could not be started ({ending.start_error})"
        case None:
            return Result.BROKEN, f"it was still running at its time limit of {duration(timeout_seconds)}"
        case code:
            return Result.BROKEN, f"it {describe_exit(code)}"
