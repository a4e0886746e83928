"""Makes the clone's .venv match a lock, and offers to install tmux. Runs on a bare Python: standard library only."""

import fcntl
import os
import shlex
import shutil
import subprocess
import sys
import venv
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
TURN = VENV / "set-up.lock"
UNFINISHED = VENV / "set-up.unfinished"

# A package manager, and how it installs without questions of its own.
MANAGERS = {
    "apt-get": [["update", "-qq"], ["install", "-y", "-qq"]],
    "dnf": [["install", "-y"]],
    "yum": [["install", "-y"]],
    "zypper": [["--non-interactive", "install"]],
    "pacman": [["-S", "--noconfirm"]],
    "apk": [["add"]],
    "brew": [["install"]],
    "port": [["-N", "install"]],
}
# These would send packages somewhere else, or change which ones. Mirror, proxy and certificate settings are kept.
STEERING = (
    *("PYTHON", "VIRTUAL_ENV", "CONDA_PREFIX"),
    *("PIP_TARGET", "PIP_PREFIX", "PIP_ROOT", "PIP_USER", "PIP_PYTHON", "PIP_CONSTRAINT", "PIP_REQUIRE"),
    *("UV_PYTHON", "UV_SYSTEM_PYTHON", "UV_CONSTRAINT", "UV_OVERRIDE", "UV_EXCLUDE", "UV_PROJECT", "UV_WORKING"),
)
# Both a shell script and a Python one, because a #! line cannot hold a path with a space.
LAUNCHER = """#!/bin/sh
'''exec' {python} -I "$0" "$@"
' '''
from maiterm.cli.main import main

main()
"""


class Failed(Exception):
    pass


def main(lock: str) -> None:
    VENV.mkdir(exist_ok=True)
    with TURN.open("w") as turn:
        try:
            fcntl.flock(turn, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print("Waiting for another set-up of this clone to finish.")
            fcntl.flock(turn, fcntl.LOCK_EX)
        # If we are killed, an installer that goes on running holds the turn until it ends.
        os.set_inheritable(turn.fileno(), True)
        if not is_current(lock):
            # The dev lock holds the base one. Whoever has the tools keeps them up to date.
            set_up(["base", "dev"] if lock == "dev" or (VENV / "bin" / "pytest").exists() else ["base"])
    if not shutil.which("tmux"):
        offer("tmux", reason="Agents run in tmux, which is not installed.")


def stamp(lock: str) -> bytes:
    return os.fsencode(ROOT) + b"\n" + (ROOT / "requirements" / f"{lock}.txt").read_bytes()


def is_current(lock: str) -> bool:
    installed = VENV / f"installed-{lock}"
    return PYTHON.exists() and installed.exists() and installed.read_bytes() == stamp(lock)


def set_up(locks: list[str]) -> None:
    print(f"Setting up {VENV}. This happens once, and again when the lock changes.")
    stamps = {VENV / f"installed-{lock}": stamp(lock) for lock in locks}
    reusable = not UNFINISHED.exists() and not has_moved() and run(PYTHON, "-I", "-c", "")
    UNFINISHED.touch()
    for old in VENV.glob("installed-*"):
        old.unlink()
    if not reusable:
        create()
    requirements = ["--quiet", "--require-hashes", "--no-deps", "-r", f"requirements/{locks[-1]}.txt"]
    if not any(run(*installer, *requirements) for installer in installers()):
        raise Failed("Could not install maiterm's packages. Fix what is reported above, then run this again.")
    link_clone()
    for path, content in stamps.items():
        path.write_bytes(content)
    UNFINISHED.unlink()


def has_moved() -> bool:
    """The programs in a virtual environment name its folder."""
    return any(path.read_bytes().partition(b"\n")[0] != os.fsencode(ROOT) for path in VENV.glob("installed-*"))


def create() -> None:
    for old in set(VENV.iterdir()) - {TURN, UNFINISHED}:
        if old.is_dir() and not old.is_symlink():
            shutil.rmtree(old)
        else:
            old.unlink()
    venv.create(VENV, symlinks=True)


def installers() -> Iterator[list[str | Path]]:
    """uv if the machine has it, for its speed; then pip, which may know of a mirror that uv does not."""
    if shutil.which("uv"):
        yield ["uv", "pip", "install", "--python", PYTHON, "--compile-bytecode"]
    install = ["install", "--disable-pip-version-check", "--no-warn-script-location", "--no-user", "--use-pep517"]
    if add_pip():
        yield [PYTHON, "-I", "-m", "pip", *install]
    elif run(sys.executable, "-I", "-m", "pip", "--python", PYTHON, "--version", quiet=True):
        yield [sys.executable, "-I", "-m", "pip", "--python", PYTHON, *install]
    elif offer(venv_package(), reason="This Python came without pip.") and add_pip():
        yield [PYTHON, "-I", "-m", "pip", *install]


def add_pip() -> bool:
    return run(PYTHON, "-I", "-m", "ensurepip", quiet=True)


def venv_package() -> str:
    # Debian and Ubuntu take ensurepip out of Python.
    return f"python3.{sys.version_info.minor}-venv" if shutil.which("apt-get") else "python3-pip"


def link_clone() -> None:
    """Run the clone's own source, so that a `git pull` needs no set-up."""
    (packages,) = VENV.glob("lib/python3*/site-packages")
    (packages / "maiterm-clone.pth").write_bytes(os.fsencode(ROOT) + b"\n")
    launcher = VENV / "bin" / "maiterm"
    launcher.write_text(LAUNCHER.format(python=shlex.quote(str(PYTHON))))
    launcher.chmod(0o755)
    sources = [package.parent for package in ROOT.glob("*/__init__.py")]
    run(PYTHON, "-I", "-m", "compileall", "-q", *sources, quiet=True)


def offer(package: str, *, reason: str) -> bool:
    """Install a system package if the user agrees, or under CI; otherwise say how to."""
    unattended = os.environ.get("CI", "").lower() not in ("", "0", "false")
    commands = install_commands(package, unattended=unattended)
    if not commands:
        print(f"{reason} Install {package} with your system's package manager.")
        return False
    shown = " && ".join(map(shlex.join, commands))
    if not (unattended or agrees(f"{reason} Install it with `{shown}`? [Y/n] ")):
        print(f"{reason} To install it: {shown}")
        return False
    # Only the last one counts: one broken source fails `apt-get update`, and seldom the install.
    installed = [run(*command) for command in commands][-1]
    if not installed:
        print(f"Could not install {package}. Run this as an administrator: {shown}")
    return installed


def install_commands(package: str, *, unattended: bool) -> list[list[str]]:
    manager = next(filter(shutil.which, MANAGERS), None)
    if manager is None:
        return []
    elevate = [] if os.geteuid() == 0 or manager == "brew" else list(filter(shutil.which, ["sudo", "doas"]))[:1]
    if elevate and unattended:
        elevate.append("-n")
    *first, last = ([*elevate, manager, *arguments] for arguments in MANAGERS[manager])
    return [*first, [*last, package]]


def agrees(question: str) -> bool:
    # Input from a pipe is meant for maiterm, not for this question.
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    try:
        return input(question).strip().lower() in ("", "y", "yes")
    except EOFError:
        return False


def run(*command: str | Path, quiet: bool = False) -> bool:
    environment = {name: value for name, value in os.environ.items() if not name.startswith(STEERING)}
    output = subprocess.DEVNULL if quiet else None
    try:
        ended = subprocess.run(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output, close_fds=False
        )
    except OSError:
        return False
    return ended.returncode == 0


if __name__ == "__main__":
    sys.stdout = sys.stderr
    try:
        main(sys.argv[1])
    except Failed as failure:
        sys.exit(str(failure))
    except OSError as error:
        sys.exit(f"Could not set up {VENV}: {error}. The clone must be yours to write to.")
    except KeyboardInterrupt:
        sys.exit(130)
