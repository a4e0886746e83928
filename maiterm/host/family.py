"""A command together with all that it starts, so that all of it can be ended."""

import ctypes
import os
import selectors
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress

import psutil

_PR_SET_CHILD_SUBREAPER = 36
_CENSUS_SECONDS = 0.1
_CENSUS_SHARE = 0.003  # of one core, once the command has settled
# A process in an uninterruptible sleep, or one that became another user's, cannot be waited out.
_GIVE_UP_SECONDS = 5


class Family:
    """The descendants of this process, which must do nothing else than look after them.

    On Linux the kernel hands every orphan to us, so neither `setsid` nor a double fork gets away. Elsewhere we
    know only of the command's process group, and of those that were seen in a census before their parent left.
    """

    def __init__(self) -> None:
        self.exit_code: int | None = None  # of the command itself; negative for a signal
        self.told_to_stop = False
        self._adopts_orphans = _become_subreaper()
        self._leader: int | None = None
        self._command: subprocess.Popen[bytes] | None = None
        self._seen: list[psutil.Process] = []
        self._born = self._next_census = time.monotonic()
        self._selector = selectors.DefaultSelector()
        self._wake_on_signals()

    def start(
        self, command: Sequence[str], *, folder: str, environment: Mapping[str, str], stdin: int, output: int
    ) -> None:
        # Kept, since a discarded Popen would collect the exit status before we do.
        self._command = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=stdin, stdout=output, stderr=output, start_new_session=True
        )
        self.lead(self._command.pid)

    def lead(self, pid: int) -> None:
        """Name the child whose exit code counts."""
        self._leader = pid

    def read(self, descriptor: int, on_data: Callable[[bytes], None]) -> None:
        """While waiting, pass on what arrives from `descriptor`; `b""` says that it has closed."""
        os.set_blocking(descriptor, False)
        self._selector.register(descriptor, selectors.EVENT_READ, on_data)

    def stop_with(self, lifeline: int) -> None:
        """Take the closing of a pipe, which is how another process's death shows, as the word to stop."""

        def on_data(data: bytes) -> None:
            self.told_to_stop |= not data

        self.read(lifeline, on_data)

    def wait(self, seconds: float | None = None) -> None:
        """Return when the command has ended, when told to stop, or after `seconds`."""
        self._serve(until=lambda: self.exit_code is not None or self.told_to_stop, seconds=seconds)

    def terminate(self, *, grace: float) -> None:
        """Ask every process to end, and kill those that have not after `grace` seconds."""
        _signal_each(self._members(), signal.SIGTERM)
        self._born = self._next_census = time.monotonic()  # no signal tells of a grandchild's end
        self._serve(until=self._is_gone, seconds=grace)
        self.kill()

    def kill(self) -> None:
        """End every process now, then pass on the rest of their output."""
        deadline = time.monotonic() + _GIVE_UP_SECONDS
        while not self._is_gone() and time.monotonic() < deadline:
            members = self._members()  # first: once the group is dead, nothing leads to those that have left it
            self._kill_group()
            _signal_each(members, signal.SIGKILL)
            self._pump(0.02)
        self._kill_group()
        while self._pump(0) and time.monotonic() < deadline:
            pass

    def _kill_group(self) -> None:
        # The group's id is ours until its leader is collected. Where orphans are not adopted it is the only trace
        # of them, so the risk that the id has been given out again in the last moments is taken.
        if self._leader is not None and (self.exit_code is None or not self._adopts_orphans):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._leader, signal.SIGKILL)

    def _serve(self, *, until: Callable[[], bool], seconds: float | None) -> None:
        deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
        self._reap()
        while not until() and (left := deadline - time.monotonic()) > 0:
            self._pump(min(left, 3600 if self._adopts_orphans else max(0, self._next_census - time.monotonic())))
            self._reap()
            if not self._adopts_orphans and time.monotonic() >= self._next_census:
                self._take_census()

    def _take_census(self) -> None:
        spent = time.process_time()
        self._members()
        now = time.monotonic()
        self._next_census = now + census_pause(age=now - self._born, cost=time.process_time() - spent)

    def _pump(self, seconds: float) -> bool:
        events = self._selector.select(seconds)
        for key, _ in events:
            try:
                data = os.read(key.fd, 65536)
            except BlockingIOError:
                continue
            except OSError:  # a pseudo-terminal's way of saying that it has closed
                data = b""
            if not data:
                self._selector.unregister(key.fd)
            key.data(data)
        return bool(events)

    def _reap(self) -> bool:
        """Collect the children that have ended. True while any is left."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self._leader and self.exit_code is None:
                    self.exit_code = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:
            return False
        return True

    def _is_gone(self) -> bool:
        return not self._reap() and (self._adopts_orphans or not self._members())

    def _members(self) -> list[psutil.Process]:
        self._seen = with_descendants([psutil.Process(), *self._seen])[1:]
        return self._seen

    def _wake_on_signals(self) -> None:
        def on_signals(numbers: bytes) -> None:
            self.told_to_stop |= any(number != signal.SIGCHLD for number in numbers)

        readable, writable = os.pipe()
        os.set_blocking(writable, False)
        signal.set_wakeup_fd(writable, warn_on_full_buffer=False)
        for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda *_: None)
        self.read(readable, on_signals)


def census_pause(*, age: float, cost: float) -> float:
    """A census lists every process of the machine. Daemons leave their parents early, so it is frequent only then."""
    return max(_CENSUS_SECONDS, min(age / 4, cost / _CENSUS_SHARE))


def with_descendants(roots: Iterable[psutil.Process]) -> list[psutil.Process]:
    """Those of `roots` that still run, and all below them.

    Parents come first: a shell whose child was signalled before it would exit without running its trap.
    """
    found: dict[psutil.Process, None] = {}
    for root in roots:
        with suppress(psutil.Error):
            if root not in found and root.is_running() and root.status() != psutil.STATUS_ZOMBIE:
                found |= dict.fromkeys([root, *root.children(recursive=True)])
    return list(found)


def kill_marked(variable: str, matches: Callable[[str], bool]) -> None:
    """Kill what a killed supervisor left behind, known by a variable that it put in the environment."""
    deadline = time.monotonic() + _GIVE_UP_SECONDS
    while time.monotonic() < deadline:
        marked = [
            process
            for process in psutil.process_iter()
            if process.pid != os.getpid() and (mark := _variable(process, variable)) and matches(mark)
        ]
        if not marked:
            return
        _signal_each(with_descendants(marked), signal.SIGKILL)


def describe_exit(code: int) -> str:
    if code >= 0:
        return f"exited with code {code}"
    try:
        return f"was killed by {signal.Signals(-code).name}"
    except ValueError:
        return f"was killed by signal {-code}"


def _variable(process: psutil.Process, name: str) -> str | None:
    try:
        return process.environ().get(name) if process.uids().real == os.getuid() else None
    except (psutil.Error, OSError):
        return None


def _signal_each(processes: Iterable[psutil.Process], number: signal.Signals) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(number)


def _become_subreaper() -> bool:
    return sys.platform == "linux" and bool(ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)
