"""Real git repositories, whatever the settings of whoever runs the tests."""

import os
import subprocess
import time

_ENVIRONMENT = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def git(folder, *arguments):
    command = ["git", "-c", "user.name=Tests", "-c", "user.email=tests@example.com", "-C", folder, *arguments]
    done = subprocess.run(command, env=_ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(folder, files, subject="Change"):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    git(folder, "add", "--", *files)
    git(folder, "commit", "--no-verify", "-qm", subject)
    return git(folder, "rev-parse", "HEAD")


def repository(folder, files=None):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-qb", "main")
    commit(folder, files or {"README.md": "An orchard.\n"}, "Begin")
    return folder


def checkout_state(folder):
    """All that is the user's: their files, index, stash and current branch."""
    files = {
        path: path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and path.relative_to(folder).parts[0] not in (".git", ".maiterm")
    }
    return (
        files,
        (folder / ".git/index").read_bytes(),
        git(folder, "stash", "list"),
        git(folder, "log", "-1", "--format=%H %D", "--decorate-refs=refs/heads/main"),
    )


def let_file_times_pass(folder):
    """Files are stamped by a clock that lags by some milliseconds. After this, a change is plainly later than now."""
    now = time.time()
    while os.utime(folder / ".git") or (folder / ".git").stat().st_mtime <= now:
        time.sleep(0.001)
    return now
