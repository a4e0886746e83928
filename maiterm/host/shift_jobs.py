"""The host's part of a shift: making worktrees, running its commands, committing and merging."""

import asyncio
import os
from asyncio import to_thread
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from maiterm.common import wire, worktree_names
from maiterm.common.errors import Refused
from maiterm.common.protocol import AgentState
from maiterm.common.text import shorten
from maiterm.common.wire import JobResult
from maiterm.host import conversations, recipes
from maiterm.host.daemon import Host
from maiterm.host.git import merging, worktrees
from maiterm.host.git.running import commit_of, git
from maiterm.host.login import login_environment
from maiterm.host.scripts.runner import Result, Runner

CHECKOUT_VARIABLE = "MAITERM_MAIN_CHECKOUT"
_LOOK_SECONDS = 5
_FILES_NAMED = 20
_SAID_WIDTH = 250  # the server shortens a long detail, and the advice at its end must survive that


class CommandFailed(Exception):
    def __init__(self, detail: str, output: str) -> None:
        self.detail, self.output = detail, output


class Jobs:
    def __init__(self, host: Host, runner: Runner, shift: wire.ShiftRow) -> None:
        self._host, self._runner, self._shift = host, runner, shift
        self._checkout, self._branch = Path(shift["checkout"]), shift["branch"]
        self._bench = merging.Bench(self._checkout, shift["id"])

    async def begin(self) -> JobResult:
        await to_thread(merging.make_branch, self._checkout, self._branch, self._shift["base"])
        await self._show(tip := await self._tip())
        await self._run("check", self._bench.path, "on the commit that the shift starts from")
        return JobResult("ok", sha=tip)

    async def prepare(self, job: wire.ShiftJob) -> JobResult:
        path = await to_thread(worktrees.ensure, self._host.home, self._checkout, job["worktree"], await self._tip())
        await to_thread(worktrees.set_locked, path, "a shift is setting it up")
        try:
            await self._set_up(path, run=job["assignment"])
        except BaseException:
            await asyncio.shield(to_thread(worktrees.set_locked, path, ""))
            raise
        return JobResult("ok")

    async def commit(self, job: wire.ShiftJob) -> JobResult:
        tab = self._host.tabs.get(job["tab"] or 0)
        while tab and tab.running and tab.agent in (AgentState.BUSY, AgentState.DIALOG):  # the server hears of it later
            await tab.states.wait(1)
        if await to_thread(git, path := self._worktree(job), "branch", "--show-current") == self._branch:
            raise Refused(
                "on_the_branch", "Its agent has the shift's own branch checked out, where nothing is checked."
            )
        sha, commits = await to_thread(merging.commit_all, path, job["subject"], await self._tip())
        result = JobResult("ok" if commits else "unchanged", sha=sha, commits=commits)
        usage = await to_thread(conversations.usage, tab) if tab else None
        return replace(result, turns=usage.turns, tokens=usage.tokens) if usage else result

    async def merge(self, job: wire.ShiftJob, say: Callable[[str], None]) -> JobResult:
        while not await to_thread(merging.contains, self._checkout, tip := await self._tip(), job["sha"]):
            await self._show(tip)
            conflicts = await to_thread(self._bench.merge, job["sha"], job["subject"], look_for_markers=job["bounced"])
            merged = await to_thread(commit_of, self._bench.path, "HEAD")
            try:
                if conflicts:
                    named = ", ".join(conflicts[:_FILES_NAMED]) + " and more" * (len(conflicts) > _FILES_NAMED)
                    raise CommandFailed(f"It conflicts with the shift's branch in: {named}.", "")
                await self._check(merged)
            except CommandFailed as failure:
                return await self._bounce(job, tip, failure)
            await self._wait_until_not_checked_out(say)
            await to_thread(merging.advance_branch, self._checkout, self._branch, to=merged, was=tip)
        checked = "The check passed." if self._shift["check"] else "Nothing was checked."
        return JobResult("merged", f"Merged into {self._branch}, which is now at {tip[:10]}. {checked}", sha=tip)

    async def _bounce(self, job: wire.ShiftJob, tip: str, failure: CommandFailed) -> JobResult:
        undone = await to_thread(merging.undo_set_up, path := self._worktree(job), tip)
        refusal = await to_thread(merging.begin_merge, path, tip)
        behind = await to_thread(merging.update_submodules, path)
        merge = (
            f"git would not begin the merge in the worktree: “{shorten(refusal, _SAID_WIDTH)}” Put that right, and run "
            f"`git merge {self._branch}` if you can."
            if refusal
            else "The merge with the shift's branch is begun in the worktree, so only the files need editing."
        )
        advice = " Run `git submodule update` first, or you will undo another task's work." * bool(behind)
        if undone:
            advice += f" The set-up's changes to {shorten(', '.join(undone), 100)} were undone; hand in none of them."
        return JobResult("bounced", f"{shorten(failure.detail, _SAID_WIDTH * 2)} {merge}{advice}", failure.output)

    async def _check(self, merged: str) -> None:
        """The bench was set up for an earlier commit, and this one may need more: a new dependency, say."""

        async def check() -> None:
            if behind := await to_thread(merging.update_submodules, self._bench.path):
                raise CommandFailed(f"The commit that it gives the submodule {behind[0]} could not be fetched.", "")
            await self._run("check", self._bench.path, "once it was merged with the shift's branch")

        if self._shift["setup"]:
            with suppress(CommandFailed):
                return await check()
            await to_thread(self._bench.show, merged)
            with suppress(CommandFailed):  # it may be one that works only once
                await self._run("setup", self._bench.path, "")
            await to_thread(merging.note_set_up, self._bench.path)
        return await check()

    async def _wait_until_not_checked_out(self, say: Callable[[str], None]) -> None:
        """Moving a branch under a checkout would make its files look like changes that undo the merge."""
        said = ""
        while place := await to_thread(worktrees.checked_out_in, self._checkout, f"refs/heads/{self._branch}"):
            if place != said:
                said = place
                say(f"The shift's branch is checked out in {place}. It goes on once you switch to another, or detach.")
            await asyncio.sleep(_LOOK_SECONDS)

    def _worktree(self, job: wire.ShiftJob) -> Path:
        path = Path(worktree_names.path_of(self._shift["checkout"], job["worktree"]))
        if not (path / ".git").is_file():  # git would look further up, and find the user's checkout
            raise Refused("worktree_gone", f"Its worktree {path} is gone.")
        return path

    async def _tip(self) -> str:
        return await to_thread(merging.tip_of, self._checkout, self._branch)

    async def _show(self, commit: str) -> None:
        await to_thread(self._bench.show, commit)
        try:
            await self._set_up(self._bench.path)
        except CommandFailed as failure:  # no fault of the task that is being merged
            raise Refused("set_up_failed", failure.detail, output=failure.output) from None

    async def _set_up(self, path: Path, *, run: int = 0) -> None:
        if not await to_thread(merging.is_set_up, path):
            await self._run("setup", path, f"in {path}", run=run)
            await to_thread(merging.note_set_up, path)

    async def _run(self, command: str, path: Path, when: str, *, run: int = 0) -> None:
        shift = self._shift
        if not (script := shift["check"] if command == "check" else shift["setup"]):
            return
        record = recipes.load(self._host.home, shift["recipe"])
        known = recipes.environment_of(shift["recipe"], self._host.tabs) or await login_environment()
        if lost := [name for name in shift["pass_env"] if name not in known]:
            raise Refused("credentials_gone", f"The host was restarted, and your login shell does not set {lost[0]}.")
        outcome = await self._runner.run(
            follow_up=run or -shift["id"],
            script=script,
            folder=os.path.realpath(path),
            timeout_seconds=shift["timeout_seconds"],
            path=record.variables.get("PATH", os.defpath),
            variables={name: known[name] for name in shift["pass_env"]} | {CHECKOUT_VARIABLE: shift["checkout"]},
            masked=shift["pass_env"],
        )
        if outcome.result is Result.VOID:
            raise Refused("not_run", f"{outcome.detail.capitalize()}.")
        if outcome.result is not Result.PASSED:
            what = "check" if command == "check" else "set-up command"
            raise CommandFailed(
                f"The {what} failed {when}: {outcome.detail or 'it exited with code 1'}.", outcome.output
            )
