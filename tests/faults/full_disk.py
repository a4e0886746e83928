"""maiterm on a disk that fills up. Run it in a mount namespace of its own, as test_full_disk.py does."""

import errno
import itertools
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.installation import ApiError, Installation

WORDS = "disk is full"
MOST_WRITES = 500


class Disk:
    def __init__(self, path):
        path.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", path], check=True)
        self.path, self._filler = path, path / "filler"

    def fill(self):
        with self._filler.open("ab", buffering=0) as filler, pytest.raises(OSError, check=_is_no_space):
            filler.writelines(itertools.repeat(bytes(4096)))

    def make_room(self):
        self._filler.unlink()


def _is_no_space(error):
    return error.errno == errno.ENOSPC


def titles(maiterm):
    return sorted(task["title"] for task in maiterm.rows("tasks/"))


def write_until_refused(tab):
    """The titles that were accepted. The database may still have room inside its own files."""
    accepted = []
    for number in range(MOST_WRITES):
        reply = tab.mcp("createTasks", tasks=[{"title": f"Crate {number}"}])
        if not reply.startswith("#"):
            assert WORDS in reply, reply
            return accepted
        accepted.append(f"Crate {number}")
    raise AssertionError("No write was refused.")


def check_refusals(maiterm, tab):
    with pytest.raises(ApiError, match=WORDS) as refusal:
        maiterm.post(f"projects/{tab.project}/tasks/", title="Refused", detail="x" * 15_000)
    assert (refusal.value.status, '"disk_full"' in refusal.value.body) == (503, True)
    check_says_why(maiterm.cli("run", "demo", "--detach", "--", "--quiet", check=False))


def check_says_why(done):
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done
    assert WORDS in done.stderr or "No space left" in done.stderr, done


def check_integrity(maiterm):
    with closing(sqlite3.connect(maiterm.home.database)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def main(root):
    disk = Disk(root / "disk")
    with Installation(root, home=disk.path / "data") as maiterm:
        (maiterm.home.path / "demo").symlink_to(maiterm.user_home)  # an agent keeps its sessions where it likes
        tab = maiterm.demo()
        tab.mcp("createTasks", tasks=[{"title": "Before"}])
        tab.type("a draft")
        tab.wait_for_screen("a draft")
        follow_up = tab.follow_up("Weigh the crates")
        tab.wait_for_follow_up(follow_up, "due", held_by="input box")

        disk.fill()
        saved = sorted(["Before", *write_until_refused(tab)])
        tab.keys("C-u")
        check_refusals(maiterm, tab)
        assert titles(maiterm) == saved

        disk.make_room()
        tab.wait_for_follow_up(follow_up)
        assert tab.mcp("createTasks", tasks=[{"title": "After"}]).startswith("#")
        saved = sorted([*saved, "After"])

        maiterm.stop()
        check_integrity(maiterm)  # which also removes the write-ahead log, and the spare room in it
        (maiterm.home.path / "logs" / "server.log").unlink()
        disk.fill()
        check_says_why(maiterm.cli("up", "--no-browser", check=False))
        check_says_why(maiterm.cli("run", "demo", "--detach", check=False))
        disk.make_room()
        maiterm.start()

        assert titles(maiterm) == saved
        tab.wait_for_follow_up(tab.follow_up("Stack the crates"))
        assert [len(tab.transcript.prompts(word)) for word in ("Weigh", "Stack")] == [1, 1]
        check_integrity(maiterm)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
