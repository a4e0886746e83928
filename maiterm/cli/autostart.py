"""Having the system's service manager start the server: a systemd user unit, or a launchd agent."""

import hashlib
import os
import plistlib
import shutil
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from pathlib import Path

from platformdirs import user_data_path

from maiterm.cli import server
from maiterm.common.environment import python_module, scrubbed
from maiterm.common.errors import Refused
from maiterm.common.home import Connection, Home, write_private

START_SECONDS = 120
_ANSWER_SECONDS = 60
_KEPT_VARIABLES = ("MAITERM_", "PATH", "SHELL", "LANG", "LC_")
_LINGER_MARK = "# maiterm turned lingering on for this user, and turns it off when it removes this file."


class Manager(ABC):
    program: str

    def __init__(self, home: Home) -> None:
        self.home = home
        usual = home.path == user_data_path("maiterm").resolve()
        self.name = "maiterm" if usual else f"maiterm-{hashlib.sha256(bytes(home.path)).hexdigest()[:8]}"
        words = ["maiterm.host"] if home.has_joined() else ["maiterm.manage", "up", "--quiet", "--any-port"]
        self.command = python_module(*words)
        self.log = home.server_log

    @property
    @abstractmethod
    def file(self) -> Path: ...

    @abstractmethod
    def install(self) -> str:
        """Register the server, without starting it. Returns a sentence on when it will run."""

    @abstractmethod
    def remove(self) -> None: ...

    @abstractmethod
    def _start(self) -> None: ...

    @property
    def installed(self) -> bool:
        return self.file.exists()

    def start(self) -> Connection:
        self._start()
        deadline = time.monotonic() + START_SECONDS
        while not (connection := server.serving(self.home)):
            if time.monotonic() > deadline:
                raise Refused("server_failed", f"The server did not answer in {START_SECONDS} s. See {self.log}.")
            time.sleep(0.1)
        return connection

    def _environment(self) -> dict[str, str]:
        kept = {name: value for name, value in scrubbed().items() if name.startswith(_KEPT_VARIABLES)}
        return kept | {"MAITERM_HOME": str(self.home.path)}

    def _write(self, content: str) -> None:
        self.home.folder("logs")
        self.file.parent.mkdir(parents=True, exist_ok=True)
        write_private(self.file, content)  # MAITERM_DATABASE_URL may hold a password


class Systemd(Manager):
    program = "systemctl"

    @property
    def file(self) -> Path:
        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        return config / "systemd" / "user" / f"{self.name}.service"

    def install(self) -> str:
        self._systemctl("daemon-reload")  # first, to write nothing where no user manager runs
        user = str(os.getuid())
        lingered = "Linger=yes" in (_attempt("loginctl", "show-user", user, "--property=Linger") or "")
        ours = self._turned_lingering_on() or (not lingered and _attempt("loginctl", "enable-linger", user) is not None)
        self._write(self._unit() + (f"{_LINGER_MARK}\n" if ours else ""))
        self._systemctl("daemon-reload")
        self._systemctl("enable", self.file.name)
        if lingered or ours:
            return "It starts at boot, and outlives a logout."
        return "It starts at login. To outlive a logout too, run: sudo loginctl enable-linger $USER"

    def remove(self) -> None:
        if self._turned_lingering_on():
            _attempt("loginctl", "disable-linger", str(os.getuid()))
        # These fail where no user manager runs, and the files must go there too.
        _attempt(self.program, "--user", "disable", self.file.name)
        (self.file.parent / "default.target.wants" / self.file.name).unlink(missing_ok=True)
        self.file.unlink(missing_ok=True)
        _attempt(self.program, "--user", "daemon-reload")

    def _start(self) -> None:
        _attempt(self.program, "--user", "reset-failed", self.file.name)
        self._systemctl("restart", self.file.name)

    def _systemctl(self, *words: str) -> None:
        _run(self.program, "--user", *words)

    def _turned_lingering_on(self) -> bool:
        return self.installed and _LINGER_MARK in self.file.read_text()

    def _unit(self) -> str:
        lines = [
            "# Written by `maiterm autostart`, and removed by `maiterm autostart --remove`.",
            "[Unit]",
            "Description=maiterm",
            "StartLimitIntervalSec=120",
            "StartLimitBurst=5",
            "",
            "[Service]",
            f"ExecStart={' '.join(map(_quoted, self.command))}",
            *(f"Environment={_quoted(f'{name}={value}')}" for name, value in self._environment().items()),
            f"StandardOutput=append:{str(self.log).replace('%', '%%')}",
            "Restart=on-failure",
            "RestartSec=5",
            "# Agents and services descend from the server, and must outlive it.",
            "KillMode=process",
            "OOMPolicy=continue",
            "",
            "[Install]",
            "WantedBy=default.target",
        ]
        return "\n".join(lines) + "\n"


class Launchd(Manager):
    program = "launchctl"

    @property
    def file(self) -> Path:
        return Path.home() / "Library" / "LaunchAgents" / f"{self._label}.plist"

    @property
    def _label(self) -> str:
        return f"local.{self.name}"

    @property
    def _domain(self) -> str:
        return f"gui/{os.getuid()}"

    def install(self) -> str:
        _run(self.program, "enable", f"{self._domain}/{self._label}")
        job = {
            "Label": self._label,
            "ProgramArguments": self.command,
            "EnvironmentVariables": self._environment(),
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "AbandonProcessGroup": True,
            "ProcessType": "Interactive",  # otherwise the agents that descend from it are throttled
            "StandardOutPath": str(self.log),
            "StandardErrorPath": str(self.log),
        }
        self._write(plistlib.dumps(job).decode())
        return "It starts at login. macOS stops it when you log out, but not when you lock the screen."

    def remove(self) -> None:
        self._unload()
        self.file.unlink(missing_ok=True)

    def _start(self) -> None:
        self._unload()  # launchd reads the file only when it loads it
        _run(self.program, "bootstrap", self._domain, str(self.file))

    def _unload(self) -> None:
        """`bootout` returns before the job has gone, and until then `bootstrap` fails."""
        job, deadline = f"{self._domain}/{self._label}", time.monotonic() + _ANSWER_SECONDS
        _attempt(self.program, "bootout", job)
        while _attempt(self.program, "print", job) is not None:
            if time.monotonic() > deadline:
                raise Refused(
                    "service_manager_failed", f"launchd did not unload {job} in {_ANSWER_SECONDS} s. Try again."
                )
            time.sleep(0.1)


def manager(home: Home) -> Manager:
    return Launchd(home) if sys.platform == "darwin" else Systemd(home)


def _quoted(word: str) -> str:
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("%", "%%")
    return f'"{escaped}"'


def _run(program: str, *words: str) -> str:
    if shutil.which(program) is None:
        advice = "Have your own start-up run: maiterm up --detach --no-browser"
        raise Refused("no_service_manager", f"There is no {program} here. {advice}")
    command = " ".join([program, *words])
    try:
        done = subprocess.run(
            [program, *words], stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=_ANSWER_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise Refused("service_manager_failed", f"`{command}` did not answer in {_ANSWER_SECONDS} s.") from None
    if done.returncode:
        raise Refused("service_manager_failed", f"`{command}` failed: {done.stderr.strip() or done.returncode}")
    return done.stdout


def _attempt(program: str, *words: str) -> str | None:
    try:
        return _run(program, *words)
    except Refused:
        return None
