"""What was changed in a checkout while a task was worked on: a summary to keep, and the diff to read."""

import hashlib
import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property, partial
from pathlib import Path

from maiterm.common import diffs, wire, worktree_names
from maiterm.common.errors import Refused
from maiterm.host.git import running
from maiterm.host.git.running import GitFailed, attempt, commit_of, git, holds, top_of

LISTED = 200  # commits, and files
READ_SECONDS = 60
_SAME_CLOCK_SECONDS = 2  # less may be only the time that the server's word took to arrive
_REFLOG_READ = 1000
_BYTES_READ = 32 * diffs.SHOWN_BYTES
# Whatever the user has configured, the output is git's plain format and no other program is run for it.
_DIFF = (
    *("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", "--find-renames", "--submodule=short"),
    *("--src-prefix=a/", "--dst-prefix=b/"),
)


def read(trail: wire.WorkTrail, ahead: float = 0) -> wire.WorkReading:
    """The trail's times are the server's, and this machine's clock is `ahead` of that by so many seconds."""
    with _look(trail, ahead) as look:
        return look.reading(look.output("--numstat", "-z"))


def read_diff(trail: wire.WorkTrail, ahead: float = 0) -> tuple[wire.WorkReading, str, list[str]]:
    """Also the diff, and remarks on what it does not show."""
    with _look(trail, ahead) as look:
        both = [each.partition("\0\0") for each in look.output("--numstat", "-z", "--patch", "--unified=3")]
        text, cut = diffs.fitted("".join(patch for _, _, patch in both))
        return look.reading([f"{numstat}\0" for numstat, found, _ in both if found]), text, look.remarks + cut


@contextmanager
def _look(trail: wire.WorkTrail, ahead: float) -> Iterator["_Look"]:
    with tempfile.TemporaryDirectory(prefix="maiterm-index-") as scratch:
        yield _Look(trail.copy(), Path(scratch, "index"), ahead if abs(ahead) > _SAME_CLOCK_SECONDS else 0)


class _Look:
    def __init__(self, trail: wire.WorkTrail, index: Path, ahead: float) -> None:
        self.trail, self.index, self.ahead = trail, index, ahead
        self.remarks: list[str] = []
        self.branch = ""
        folder = trail["checkout"] if trail["ended"] else trail["folder"]
        present = next((each for each in (folder, trail["checkout"]) if each and Path(each).is_dir()), "")
        self.top = top_of(Path(present)) if present else _repository_around(trail["checkout"] or folder)
        self._commit_of = cache(partial(commit_of, self.top))  # so also one HEAD, though the agent commits meanwhile
        if present and not trail["ended"]:
            self._catch_up()
        elif not trail["head"]:
            raise Refused("folder_gone", f"{folder} is gone, and nothing was read there.")
        self.spans = _joined([*trail["earlier"], [trail["base"], trail["head"]]])
        if missing := next((each for span in self.spans for each in span if not self._has(each)), ""):
            raise Refused("commit_gone", f"The repository at {self.top} no longer has commit {missing[:12]}.")
        self.ranges = [list(span) for span in self.spans]
        self.loose: list[str] = []
        if present:
            self._add_uncommitted()

    @cached_property
    def _git_folder(self) -> Path:
        return running.git_folder_of(self.top)

    def _has(self, name: str) -> bool:
        return bool(self._commit_of(name)) or holds(self.top, "rev-parse", "--quiet", "--verify", f"{name}^{{tree}}")

    def _catch_up(self) -> None:
        trail = self.trail
        if trail["checkout"] not in ("", str(self.top)):  # the agent has moved, as into a worktree
            made = trail["base"] != trail["head"] and self._has(trail["head"])
            trail["earlier"], trail["base"] = [*trail["earlier"], *[[trail["base"], trail["head"]]] * made], ""
        base, head = trail["base"] or self._head_at(trail["since"]), self._head_at(trail["until"])
        trail["checkout"], trail["base"], trail["head"] = str(self.top), self._fork_point(base, head), head
        self.branch = git(self.top, "branch", "--show-current")

    def _head_at(self, moment: float | None) -> str:
        """The empty tree stands for a repository with no commit. The reflog makes up for a host that looks late."""
        if not (head := self._commit_of("HEAD")):
            return self._nothing()
        if moment is None:
            return head
        log = ("log", "--walk-reflogs", f"-{_REFLOG_READ}", "--date=unix", "--format=%H %gd", "HEAD", "--")
        for index, line in enumerate(attempt(self.top, *log, expected=(0, 128)).stdout.splitlines()):
            head, _, selector = line.partition(" ")
            second = int(selector.rpartition("{")[2].rstrip("}"))
            if (second if index else self._last_moved(second)) <= moment + self.ahead:
                break
        return head

    def _last_moved(self, second: int) -> float:
        """The reflog has whole seconds, but its file says more exactly when the newest entry was made."""
        with suppress(OSError):
            written = (self._git_folder / "logs/HEAD").stat().st_mtime
            return written if written < second + 2 else second
        return second

    def _nothing(self) -> str:
        return git(self.top, "hash-object", "-t", "tree", os.devnull)

    def _fork_point(self, base: str, head: str) -> str:
        """History that was rewritten, or merged in from where the work began, is no part of the work."""
        if base == head:
            return base
        if not (self._commit_of(base) and self._commit_of(head)):
            return base if head != self._nothing() else head
        base = attempt(self.top, "merge-base", base, head).stdout.strip() or self._nothing()
        if worktree_names.split(str(self.top))[1] and self._commit_of(base):
            merges = git(self.top, "log", "-1", "--first-parent", "--merges", "--format=%P", f"{base}..{head}", "--")
            for merged in merges.split()[1:2]:
                if holds(self.top, "merge-base", "--is-ancestor", base, merged):
                    return merged
        return base

    def _add_uncommitted(self) -> None:
        trail = self.trail
        if trail["ended"] and not trail["loose"]:
            return
        # Untracked files show in a diff once an index names them, so a copy of the index is made to.
        with suppress(FileNotFoundError):
            shutil.copy2(self._git_folder / "index", self.index)
        self._run("add", "--all", "--intent-to-add", "--ignore-errors", expected=(0, 1))
        now = self._head_at(None)
        changed = [path for path in self._run(*_DIFF, "--no-renames", "--name-only", "-z", now).split("\0") if path]
        own = worktree_names.split(str(self.top))[1]
        self.loose = sorted(path for path in changed if own or not self._is_older(path))
        if trail["ended"]:
            left = set(trail["loose"])
            unlisted = len(left) == LISTED  # the trail names only the first
            self.loose = [path for path in self.loose if path in left or (unlisted and path > trail["loose"][-1])]
            self.remarks.append("What it left uncommitted is shown as it is now, and not at all once it is committed.")
        elif len(self.loose) < len(changed):
            self.remarks.append("Uncommitted changes from before the task began are left out.")
        if not self.loose:
            return
        if others := sorted(set(changed) - set(self.loose)):
            self._leave_out(others, now)
        if self.ranges and self.ranges[-1][1] == now:
            self.ranges[-1] = self.ranges[-1][:1]
        else:
            self.ranges.append([now])

    def _is_older(self, path: str) -> bool:
        """A deleted file has no time, but its folder has."""
        for each in (self.top / path, (self.top / path).parent):
            with suppress(OSError):
                return each.lstat().st_ctime < self.trail["began"] + self.ahead
        return False

    def _leave_out(self, paths: list[str], head: str) -> None:
        """In the copy of the index, put them back as committed, and have git take its word for them."""
        self._run("reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", head, given=paths)
        tracked = set(self._run("ls-files", "-z").split("\0"))
        self._run("update-index", "--assume-unchanged", "-z", "--stdin", given=[*tracked.intersection(paths)])

    def output(self, *options: str) -> list[str]:
        return [self._run(*_DIFF, *options, *each, "--") for each in self.ranges]

    def reading(self, numstats: list[str]) -> wire.WorkReading:
        counts = list(_counts("".join(numstats)))
        files = list(dict.fromkeys(path for path, _, _ in counts))
        commits = [commit for span in reversed(self.spans) for commit in self._commits(*span)]
        trail = self.trail | {"loose": self.loose[:LISTED], "ended": self.trail["until"] is not None}
        return {
            "trail": wire.WorkTrail(**trail),
            "branch": self.branch,
            "commits": commits[:LISTED],
            "commit_count": len(commits),
            "files": files[:LISTED],
            "file_count": len(files),
            "uncommitted": len(self.loose),
            "added": sum(added for _, added, _ in counts),
            "removed": sum(removed for _, _, removed in counts),
            "stamp": self._stamp(),
        }

    def _stamp(self) -> str:
        digest = hashlib.sha256(self.trail["head"].encode())
        for path in self.loose:
            with suppress(OSError):
                digest.update(b"%d," % (self.top / path).lstat().st_ctime_ns)
        return digest.hexdigest()[:12]

    def _commits(self, base: str, head: str) -> list[wire.Commit]:
        revisions = f"{base}..{head}" if self._commit_of(base) else head
        entries = running.paths(self.top, "log", "-z", "--first-parent", "--format=%H %s", revisions, "--")
        return [{"sha": sha, "subject": subject[:300]} for sha, _, subject in (each.partition(" ") for each in entries)]

    def _run(self, *arguments: str, given: list[str] | None = None, expected: tuple[int, ...] = (0,)) -> str:
        """With the copy of the index. Output past `_BYTES_READ` is not waited for."""
        command = running.command("-C", str(self.top), "-c", "core.splitIndex=false", *arguments)
        environment = running.environment() | {"GIT_INDEX_FILE": str(self.index)}
        with tempfile.TemporaryFile() as paths, tempfile.TemporaryFile() as errors:
            paths.write(b"".join(os.fsencode(path) + b"\0" for path in given or ()))
            paths.seek(0)
            with subprocess.Popen(
                command, env=environment, stdin=paths, stdout=subprocess.PIPE, stderr=errors, start_new_session=True
            ) as process:
                assert process.stdout
                (timer := threading.Timer(READ_SECONDS, process.kill)).start()
                if len(output := process.stdout.read(_BYTES_READ)) == _BYTES_READ:
                    process.kill()
                process.wait()
                timer.cancel()
            if process.returncode not in expected and len(output) < _BYTES_READ:
                errors.seek(0)
                why = errors.read(500).decode(errors="replace") or f"it took over {READ_SECONDS} s"
                raise GitFailed("git_failed", f"git {arguments[0]} failed in {self.top}: {why}")
        return output.decode(errors="replace")


def _repository_around(gone: str) -> Path:
    """A removed worktree's commits are still in the repository that it was of."""
    if (checkout := worktree_names.split(gone)[0]) and Path(checkout).is_dir():
        return top_of(Path(checkout))
    raise Refused("folder_gone", f"The folder {gone} is gone.")


def _joined(spans: list[list[str]]) -> list[list[str]]:
    joined: list[list[str]] = []
    for base, head in spans:
        if joined and joined[-1][1] == base:
            joined[-1][1] = head
        elif base and base != head:
            joined.append([base, head])
    return joined


def _counts(numstat: str) -> Iterator[tuple[str, int, int]]:
    """A rename's two names follow its entry, and a binary file has dashes for counts."""
    entries = iter(numstat.split("\0")[:-1])
    for entry in entries:
        added, removed, path = entry.split("\t", 2)
        path = path or [next(entries, ""), next(entries, "")][1]
        yield path, int(added.replace("-", "0")), int(removed.replace("-", "0"))
