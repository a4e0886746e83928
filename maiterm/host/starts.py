"""Placing a new tab's agent: in the folder that it was asked for in, or in a worktree of its own."""

import asyncio
from contextlib import suppress
from pathlib import Path

from maiterm.common import wire, worktree_names
from maiterm.common.errors import Refused
from maiterm.common.home import Home
from maiterm.host import recipes
from maiterm.host.daemon import Host
from maiterm.host.git import worktrees
from maiterm.host.git.running import top_of
from maiterm.host.restarts import Held
from maiterm.host.tabs import Tab


async def checkout_of(folder: str) -> str:
    """Empty where there is no repository, or no git."""
    with suppress(Refused):
        return str(await asyncio.to_thread(worktrees.checkout_of, Path(folder)))
    return ""


async def in_worktree(host: Host, folder: str, name: str) -> str:
    """The counterpart of `folder` in the worktree of that name, which is made if need be."""
    path = await asyncio.to_thread(_make, host.home, Path(folder), name)
    for tab in host.tabs:
        if tab.running and worktree_names.split(tab.record.working_folder) == worktree_names.split(path):
            closing = all(row["id"] != tab.id for row in host.link.rows(wire.TABS))
            refusal = Held if closing else Refused
            raise refusal("worktree_busy", f"Tab {tab.id} already works in that worktree. Attach to it, or close it.")
    await asyncio.to_thread(worktrees.set_locked, Path(path), "")  # a shift locks it until it has a tab
    return path


def _make(home: Home, folder: Path, name: str) -> str:
    path = worktrees.ensure(home, worktrees.checkout_of(folder), name, worktrees.head_of(folder))
    within = path / folder.resolve().relative_to(top_of(folder))
    return str(within if within.is_dir() else path)


async def from_recipe(host: Host, row: wire.LaunchRow) -> Tab:
    """The tab for a launch that repeats an earlier one. Its agent is not yet started."""
    record = recipes.load(host.home, row.get("recipe") or "")
    if name := row.get("worktree"):
        record.folder, record.worktree_flags = await in_worktree(host, record.folder, name), []
        host.link.report(wire.tab_report(tab=row["tab"], folder=record.folder, branch=worktree_names.branch_of(name)))
    record.tab, record.token = row["tab"], (await host.link.request(wire.tab_token(tab=row["tab"])))["token"]
    tab = host.tabs.add(record)
    tab.outdated_rows, tab.environment = host.link.rows(wire.TABS), recipes.environment_of(record.recipe, host.tabs)
    return tab


async def tidy_after(host: Host, tab: Tab) -> None:
    """Remove a closed tab's worktree, if it holds nothing and no other tab is in it."""
    checkout, name = place = worktree_names.split(tab.record.folder)
    if name and not any(worktree_names.split(other.record.working_folder) == place for other in host.tabs):
        with suppress(Refused):
            await asyncio.to_thread(worktrees.remove_if_safe, Path(worktree_names.path_of(checkout, name)))
