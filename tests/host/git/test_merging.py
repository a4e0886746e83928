"""The host's jobs for a shift, on real repositories and with real commands."""

import asyncio
from types import SimpleNamespace

import pytest

from maiterm.common.errors import Refused
from maiterm.common.home import Home
from maiterm.host import recipes, shift_jobs
from maiterm.host.git import merging, worktrees
from maiterm.host.records import Record
from maiterm.host.scripts.runner import Runner
from maiterm.host.shift_jobs import CommandFailed, Jobs
from tests.support.repositories import checkout_state, commit, git, repository

BRANCH = "maiterm/night"


class Site:
    def __init__(self, root):
        self.checkout = repository(root / "orchard", {"trees.txt": "apple\n", ".gitignore": ".env\n"}).resolve()
        self.home, self.said = Home(root / "data").create(), []
        self.row = {"id": 1, "checkout": str(self.checkout), "branch": BRANCH, "base": "", "setup": "", "check": ""}
        record = Record(0, "", "demo", "", str(self.checkout))
        recipe = recipes.keep(self.home, record, {"TOKEN": "s3cret", "OTHER": "x"}, checkout=str(self.checkout))
        self.row |= {"recipe": recipe["key"], "pass_env": [], "timeout_seconds": 60}

    @property
    def jobs(self):
        return Jobs(SimpleNamespace(home=self.home, tabs={}), Runner(self.home.folder("runs")), self.row)

    def path(self, name):
        return self.checkout / ".maiterm/worktrees" / name

    async def prepare(self, *names):
        await self.jobs.begin()
        for name in names:
            await self.jobs.prepare({"worktree": name, "assignment": 1})

    async def commit(self, name, files):
        for file, text in files.items():
            (self.path(name) / file).write_text(text)
        return await self.jobs.commit({"worktree": name, "tab": None, "subject": name})

    async def merge(self, name, sha, bounced=False):
        return await self.jobs.merge(
            {"worktree": name, "sha": sha, "subject": name, "bounced": bounced}, self.said.append
        )

    async def land(self, name, files, bounced=False):
        return await self.merge(name, (await self.commit(name, files)).sha, bounced)

    def merged(self, file):
        return git(self.checkout, "show", f"{BRANCH}:{file}")


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


async def test_a_conflict_goes_back_with_the_merge_begun_and_no_marker_lands(site):
    (site.checkout / "mine.txt").write_text("Not committed")
    before = checkout_state(site.checkout)
    await site.prepare("pear", "plum")
    assert (await site.land("pear", {"trees.txt": "apple\npear\n"})).outcome == "merged"
    bounce = await site.land("plum", {"trees.txt": "apple\nplum\n"})
    assert (bounce.outcome, "trees.txt" in bounce.detail) == ("bounced", True)
    assert all(word in (site.path("plum") / "trees.txt").read_text() for word in ("<<<<<<<", "pear", "plum"))
    assert (await site.land("plum", {}, bounced=True)).outcome == "bounced"
    assert (await site.land("plum", {"trees.txt": "apple\npear\nplum\n"}, bounced=True)).outcome == "merged"
    assert site.merged("trees.txt").split() == ["apple", "pear", "plum"]
    assert checkout_state(site.checkout) == before


async def test_two_that_pass_alone_and_fail_together_leave_the_branch_passing(site):
    site.row["check"] = "touch litter; if [ -e pear ] && [ -e plum ]; then echo 'Too many'; exit 3; fi"
    await site.prepare("pear", "plum")
    first = await site.land("pear", {"pear": ""})
    second = await site.land("plum", {"plum": ""})
    assert (second.outcome, second.output.strip()) == ("bounced", "Too many")
    assert git(site.checkout, "rev-parse", BRANCH) == first.sha
    assert (site.path("plum") / "pear").exists()


async def test_a_merge_that_is_cut_short_or_repeated_lands_once(site):
    await site.prepare("pear")
    sha, mark = (await site.commit("pear", {"pear": ""})).sha, site.home.path / "checking"
    site.row["check"] = f"[ -e {mark} ] || {{ touch {mark}; sleep 60; }}"
    cut = asyncio.create_task(site.merge("pear", sha))
    while not mark.exists():
        await asyncio.sleep(0.02)
    cut.cancel()
    await asyncio.wait([cut])
    assert git(site.checkout, "rev-parse", BRANCH) == git(site.checkout, "rev-parse", "main")
    (site.checkout / ".git/worktrees/1/index.lock").touch()
    assert (await site.merge("pear", sha)) == (await site.merge("pear", sha))
    assert git(site.checkout, "rev-list", "--count", "--merges", BRANCH) == "1"


async def test_it_waits_while_the_user_has_its_branch_and_takes_in_their_commit(site, monkeypatch):
    monkeypatch.setattr(shift_jobs, "_LOOK_SECONDS", 0.02)
    await site.prepare("pear")
    git(site.checkout, "switch", "-q", BRANCH)
    merge = asyncio.create_task(site.land("pear", {"pear": "ripe"}))
    while not site.said:
        await asyncio.sleep(0.02)
    commit(site.checkout, {"mine.txt": "Mine"})
    git(site.checkout, "switch", "-q", "main")
    assert (await merge).outcome == "merged"
    assert (site.merged("mine.txt"), site.merged("pear")) == ("Mine", "ripe")
    assert "is checked out in" in site.said[0]


async def test_signing_a_failing_hook_and_no_identity_do_not_stop_it(site):
    git(site.checkout, "config", "commit.gpgSign", "true")
    for name in ("pre-commit", "pre-merge-commit", "post-checkout"):
        (hook := site.checkout / ".git/hooks" / name).write_text("#!/bin/sh\nexit 1\n")
        hook.chmod(0o755)
    assert any("not signed" in remark for remark in merging.remarks(site.checkout))
    await site.prepare("pear")
    assert (await site.land("pear", {"pear": ""})).outcome == "merged"


async def test_set_up_gets_the_named_variables_and_what_it_leaves_is_not_committed(site):
    (site.checkout / ".env").write_text("KEY=1")
    site.row |= {"pass_env": ["TOKEN"], "setup": 'cp "$MAITERM_MAIN_CHECKOUT/.env" .; echo "$TOKEN/$OTHER" > made'}
    await site.prepare("pear")
    assert ((site.path("pear") / "made").read_text(), (site.path("pear") / ".env").exists()) == ("s3cret/\n", True)
    assert (await site.commit("pear", {})).outcome == "unchanged"
    site.row["check"] = "cat made; exit 1"
    with pytest.raises(CommandFailed) as failure:
        await site.jobs.begin()
    assert failure.value.output.strip() == "[$TOKEN]/"


@pytest.mark.parametrize(("theirs", "set_up_again"), [("pinned", False), ("anew", False), ("anew", True), ("", True)])
async def test_a_file_that_the_set_up_changed_neither_holds_up_the_merge_nor_lands(site, theirs, set_up_again):
    commit(site.checkout, {"lock": "loose\n"})
    site.row["setup"] = "printf pinned > lock"
    await site.prepare("pear", "plum")
    if theirs:
        commit(site.path("pear"), {"lock": theirs})
    else:
        (site.path("pear") / "lock").unlink()
    assert (await site.land("pear", {"trees.txt": "apple\npear\n"})).outcome == "merged"
    bounce = await site.land("plum", {"trees.txt": "apple\nplum\n"})
    assert ("is begun" in bounce.detail, "changes to lock were undone" in bounce.detail) == (True, True)
    assert "<<<<<<<" in (site.path("plum") / "trees.txt").read_text()
    mended = {"trees.txt": "apple\npear\nplum\n"} | ({"lock": "pinned"} if set_up_again else {})
    assert (await site.land("plum", mended, bounced=True)).outcome == "merged"
    assert git(site.checkout, "diff", "--name-only", "maiterm/pear", BRANCH) == "trees.txt"


async def test_a_merge_that_git_will_not_begin_is_not_said_to_be_begun(site):
    site.row["setup"] = "echo mine > made"
    await site.prepare("pear", "plum")
    commit(site.path("pear"), {"made": "theirs"})
    assert (await site.land("pear", {"trees.txt": "apple\npear\n"})).outcome == "merged"
    bounce = await site.land("plum", {"trees.txt": "apple\nplum\n"})
    assert ("is begun" in bounce.detail, "overwritten by merge: made" in bounce.detail) == (False, True)
    (site.path("plum") / "made").unlink()
    assert "is begun" in (await site.land("plum", {}, bounced=True)).detail
    mended = {"trees.txt": "apple\npear\nplum\n", "made": "mine, moved back"}
    assert (await site.land("plum", mended, bounced=True)).outcome == "merged"
    assert site.merged("made") == "theirs"


async def test_at_its_end_only_the_worktrees_that_hold_nothing_go(site):
    await site.prepare("s1-1-empty", "s1-2-untracked", "s1-3-detached", "s1-4-open", "s11-5-another")
    (site.path("s1-2-untracked") / "notes").touch()
    git(site.path("s1-3-detached"), "switch", "-q", "--detach")
    commit(site.path("s1-3-detached"), {"pear": ""})
    merging.clear_away(site.checkout, 1, in_use={"s1-4-open"})
    left = [each.path.rpartition("-")[2] for each in worktrees.listed(site.home)]
    assert (left, (site.checkout / ".maiterm/checks/1").exists()) == (
        ["untracked", "detached", "open", "another"],
        False,
    )


def test_submodules_and_lfs_are_refused_by_name_where_they_would_fail(site, monkeypatch):
    commit(site.checkout, {".gitmodules": "", "art/.gitattributes": "*.png filter=lfs\n"})
    with pytest.raises(Refused, match="submodules"):
        merging.obstacles(site.checkout, has_set_up=False)
    holds = merging.holds
    monkeypatch.setattr(merging, "holds", lambda folder, *words: words[0] != "lfs" and holds(folder, *words))
    with pytest.raises(Refused, match="Git LFS"):
        merging.obstacles(site.checkout, has_set_up=True)


async def test_a_tracked_file_that_only_the_set_up_changed_is_no_work(site):
    site.row["setup"] = "echo locked >> trees.txt"
    await site.prepare("pear")
    assert (await site.commit("pear", {})).outcome == "unchanged"
    assert (await site.land("pear", {"trees.txt": "pear\n"})).outcome == "merged"
    assert site.merged("trees.txt") == "pear"


async def test_a_task_that_adds_a_dependency_is_checked_with_it(site):
    site.row |= {"setup": "cp trees.txt .env", "check": "cmp trees.txt .env"}
    await site.prepare("pear")
    assert (await site.land("pear", {"trees.txt": "apple\npear\n"})).outcome == "merged"


async def test_nothing_is_committed_straight_to_the_shifts_branch(site):
    await site.prepare("pear")
    git(site.path("pear"), "switch", "-q", BRANCH)
    with pytest.raises(Refused, match="own branch"):
        await site.commit("pear", {"trees.txt": "pear\n"})
    assert site.merged("trees.txt") == "apple"


@pytest.fixture
def shed(site, tmp_path):
    """A submodule that the branch has at its commit "rake". Its own repository goes on to "spade" and "rust"."""
    origin, local = repository(tmp_path / "shed", {"tool": "rake"}), "-c protocol.file.allow=always submodule"
    git(site.checkout, *local.split(), "add", origin, "shed")
    git(site.checkout, "config", "submodule.shed.ignore", "all")
    git(site.checkout, "commit", "-qm", "Add the shed")
    site.row |= {"setup": f"git {local} update --init", "check": "! grep rust shed/tool"}
    return {tool: commit(origin, {"tool": tool}) for tool in ("spade", "rust")}


async def test_a_task_that_moves_a_submodule_is_checked_with_what_it_moved_to(site, shed):
    await site.prepare("pear", "plum")
    git(site.path("pear") / "shed", "checkout", "-q", shed["rust"])
    bounce = await site.land("pear", {})
    assert (bounce.outcome, bounce.output.strip()) == ("bounced", "rust")
    assert (await site.land("plum", {"plum": ""})).outcome == "merged"


async def test_a_submodules_commit_that_only_the_agent_has_does_not_land(site, shed):
    await site.prepare("pear")
    commit(site.path("pear") / "shed", {"tool": "hoe"})
    bounce = await site.land("pear", {})
    assert (bounce.outcome, "submodule shed" in bounce.detail) == ("bounced", True)


async def test_settling_a_conflict_does_not_take_back_another_tasks_move_of_a_submodule(site, shed):
    await site.prepare("pear", "plum")
    git(site.path("pear") / "shed", "checkout", "-q", shed["spade"])
    assert (await site.land("pear", {"trees.txt": "pear\n"})).outcome == "merged"
    assert (await site.land("plum", {"trees.txt": "plum\n"})).outcome == "bounced"
    assert (await site.land("plum", {"trees.txt": "pear\nplum\n"}, bounced=True)).outcome == "merged"
    assert git(site.checkout, "rev-parse", f"{BRANCH}:shed") == shed["spade"]
