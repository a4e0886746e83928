"""Starts shifts for `maiterm shifts`, does the jobs that the server lists for them, and keeps the machine awake."""

import asyncio
import logging
import re
import shutil
import subprocess
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from maiterm.common import local_wire, wire, worktree_names
from maiterm.common.errors import Invalid, Refused
from maiterm.common.wire import JobResult
from maiterm.host import environments, recipes
from maiterm.host.agents import check_settings, mcp_url
from maiterm.host.daemon import Host
from maiterm.host.git import merging, worktrees
from maiterm.host.git.running import GitFailed, git
from maiterm.host.local import given
from maiterm.host.login import login_environment
from maiterm.host.records import Record
from maiterm.host.runtimes.base import Launch
from maiterm.host.runtimes.registry import find_runtime
from maiterm.host.scripts.runner import Runner
from maiterm.host.shift_jobs import CommandFailed, Jobs

logger = logging.getLogger(__name__)

_GIT_RETRIES, _GIT_PAUSE_SECONDS = 2, 2
# Each holds the machine awake until its input ends, which it does when the host does.
_KEEP_AWAKE = (
    ["caffeinate", "-i", "cat"],
    ["systemd-inhibit", "--no-ask-password", "--what=idle:sleep", "--who=maiterm", "--why=A shift is running", "cat"],
)

Key = tuple[int, int | None, int]  # the shift, the assignment and its step


async def run(host: Host) -> None:
    host.local.handle(local_wire.shift_open, given(host, _open))
    host.local.handle(local_wire.shift_join, given(host, _join))
    await _Shifts(host).run()


class _Shifts:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._runner = Runner(host.home.folder("host", "shift-runs"))
        self._benches = host.home.folder("host", "benches")
        # A finished job stays here for as long as it is listed, so that none is done twice.
        self._jobs: dict[Key, asyncio.Task[None]] = {}
        self._turns: dict[int, asyncio.Lock] = {}
        self._awake: asyncio.subprocess.Process | None = None

    async def run(self) -> None:
        await asyncio.to_thread(self._runner.kill_leftovers)
        async with asyncio.TaskGroup() as group:
            async for rows in self._host.link.section(wire.SHIFTS):
                wanted: dict[Key, tuple[wire.ShiftRow, wire.ShiftJob | None]] = {}
                for shift in rows:
                    wanted |= {} if shift["begun"] else {(shift["id"], None, 0): (shift, None)}
                    wanted |= {(shift["id"], job["assignment"], job["step"]): (shift, job) for job in shift["jobs"]}
                for gone in self._jobs.keys() - wanted.keys():
                    self._jobs.pop(gone).cancel()
                for key in wanted.keys() - self._jobs.keys():
                    self._jobs[key] = group.create_task(self._do(key, *wanted[key]))
                await self._keep_awake(any(shift["running"] for shift in rows))
                await self._clear_away({shift["id"] for shift in rows})

    async def _do(self, key: Key, shift: wire.ShiftRow, job: wire.ShiftJob | None) -> None:
        def report(result: JobResult) -> None:
            self._host.link.report(wire.shift_done(shift=key[0], assignment=key[1], step=key[2], **asdict(result)))

        async def work() -> JobResult:
            jobs = Jobs(self._host, self._runner, shift)
            if job and job["stage"] != "merging":
                return await (jobs.prepare(job) if job["stage"] == "preparing" else jobs.commit(job))
            async with self._turns.setdefault(shift["id"], asyncio.Lock()):
                (self._benches / str(shift["id"])).write_text(shift["checkout"])
                return await (jobs.merge(job, lambda why: report(JobResult("waiting", why))) if job else jobs.begin())

        report(await _result_of(work))

    async def _clear_away(self, listed: set[int]) -> None:
        for note in self._benches.iterdir():
            if (shift := int(note.name)) not in listed:
                in_use = {worktree_names.split(tab["folder"])[1] for tab in self._host.link.rows(wire.TABS)}
                async with self._turns.pop(shift, asyncio.Lock()):
                    with suppress(Refused):
                        await asyncio.to_thread(merging.clear_away, Path(note.read_text()), shift, in_use=in_use)
                note.unlink()
        if not listed:
            self._runner.keep_only(())

    async def _keep_awake(self, wanted: bool) -> None:
        if wanted and self._awake is None and (command := next((c for c in _KEEP_AWAKE if shutil.which(c[0])), None)):
            quiet = subprocess.DEVNULL
            self._awake = await asyncio.create_subprocess_exec(
                *command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet
            )
        elif self._awake and self._awake.stdin and not wanted:
            self._awake.stdin.close()
            self._awake = None


async def _result_of(work: Callable[[], Awaitable[JobResult]]) -> JobResult:
    try:
        for _ in range(_GIT_RETRIES):
            with suppress(GitFailed):  # another git, the agent's or one that outlived the last host, may hold a lock
                return await work()
            await asyncio.sleep(_GIT_PAUSE_SECONDS)
        return await work()
    except CommandFailed as failure:
        return JobResult("error", failure.detail, failure.output)
    except Refused as refusal:
        return JobResult("error", refusal.message, str(refusal.details.get("output", "")))
    except Exception as error:
        logger.exception("A shift's job failed")
        return JobResult("error", f"The host failed ({error!r}). Its log has more.")


async def _open(
    host: Host, *, project: int, launch: local_wire.ShiftLaunch, settings: wire.ShiftSettings, dry_run: bool
) -> wire.ShiftPlan:
    folder = Path(launch["folder"])
    base = await asyncio.to_thread(worktrees.head_of, folder)
    await asyncio.to_thread(merging.obstacles, folder, has_set_up=bool(settings["setup"]))
    recipe, warnings = await _recipe(host, launch, settings["pass_env"], dry_run=dry_run)
    branches = await asyncio.to_thread(
        git, folder, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/maiterm"
    )
    if branches == "maiterm":
        raise Refused("branch_taken", "A branch named maiterm keeps git from making any under maiterm/. Rename it.")
    plan = await host.link.request(
        wire.shift_open(
            project=project,
            recipe=recipe,
            agents=launch["agents"],
            settings=settings,
            base=base,
            branches=branches.split(),
            dry_run=dry_run,
        )
    )
    plan["warnings"] += warnings + await asyncio.to_thread(merging.remarks, folder)
    return plan


async def _join(host: Host, *, shift: int, launch: local_wire.ShiftLaunch) -> local_wire.Warned:
    recipe, warnings = await _recipe(host, launch, [])
    await host.link.request(wire.shift_join(shift=shift, recipe=recipe, agents=launch["agents"]))
    return {"warnings": warnings}


async def _recipe(
    host: Host, launch: local_wire.ShiftLaunch, passed: Sequence[str], *, dry_run: bool = False
) -> tuple[wire.RecipeFields, list[str]]:
    runtime = find_runtime(host.home, launch["runtime"])
    environment = environments.from_caller(launch["environment"], tmux_socket=host.tmux.socket)
    if unset := [name for name in passed if name not in environment]:
        raise Invalid("invalid", f"--pass-env names {unset[0]}, which is not set in this shell.")
    split = runtime.split_arguments(launch["arguments"])
    if split.session_id or split.worktree:
        raise Invalid("invalid", "Each task gets a new session and a worktree. Leave out the flags for those.")
    record = Record(0, "", runtime.name, runtime.find(environment), launch["folder"], list(split.flags))
    record.umask = launch["umask"]
    environments.note_in(record, environment, runtime)
    check_settings(
        runtime,
        Launch(
            record.executable, record.flags, Path(record.folder), environment, mcp_url(host.home), (), host.home.path
        ),
    )
    checkout = await asyncio.to_thread(worktrees.checkout_of, Path(record.folder))
    warnings = []
    if runtime.unattended_flags and not re.search(runtime.unattended_flags, " ".join(split.flags)):
        warnings.append(
            f"With these flags {runtime.label} may wait at a permission dialog all night, unless its own settings "
            "allow what it needs. The how-to “Leave agents working overnight” has flags for that."
        )
    needed = [name for name in (*runtime.credential_variables, *passed) if name in environment]
    if needed and (lost := set(needed) - (await login_environment()).keys()):
        warnings.append(
            f"Your login shell does not set {', '.join(sorted(lost))}. After a reboot the shift lacks that."
        )
    if dry_run:  # a shift that is running may have the same recipe, and must keep its own variables
        return recipes.describe(record, checkout=str(checkout)), warnings
    return recipes.keep(host.home, record, environment, checkout=str(checkout)), warnings
