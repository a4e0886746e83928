"""The data folder, and how a command finds its server through it."""

import contextlib
import fcntl
import json
import os
import re
import secrets
import struct
import sys
import tempfile
import threading
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from maiterm.common.errors import Refused

_SECRET = re.compile(rb"[!-~]{16,}")
RELOCK_SECONDS = 1


@dataclass(frozen=True)
class Connection:
    """Where this machine's server is, and the credentials that its commands and its host use there."""

    url: str
    operator_token: str
    host_token: str
    joined: bool = False  # the server is on another machine


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def find(cls) -> "Home":
        if named := os.environ.get("MAITERM_HOME"):
            try:
                return cls(Path(named).expanduser().resolve())
            except RuntimeError as error:  # an unknown ~user, or a loop of links
                raise Refused("bad_home", f"Cannot find {named}. Set MAITERM_HOME to a folder of yours.") from error
        from platformdirs import user_data_path  # costs more than the rest of a quick command

        return cls(user_data_path("maiterm").resolve())

    @property
    def database(self) -> Path:
        return self.path / "maiterm.sqlite3"

    @property
    def secret_file(self) -> Path:
        return self.path / "secret"

    @property
    def connection_file(self) -> Path:
        return self.path / "connection.json"

    @property
    def tunnels_file(self) -> Path:
        return self.path / "tunnels.json"

    @property
    def server_lock(self) -> "ProcessLock":
        return ProcessLock(self.path / "server.lock")

    @property
    def host_lock(self) -> "ProcessLock":
        return ProcessLock(self.path / "host.lock")

    def create(self) -> "Home":
        """Make the folder if need be, and keep it private to this user."""
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            if self.path.stat().st_mode & 0o077:
                self.path.chmod(0o700)
        except OSError as error:
            raise Refused(
                "bad_home",
                f"Cannot use {self.path} as the data folder: {error.strerror}. Set MAITERM_HOME to a folder of yours.",
            ) from error
        return self

    @property
    def server_log(self) -> Path:
        return self.path / "logs" / "server.log"

    def is_full(self) -> bool:
        """Whether its disk has too little room left to count on."""
        with contextlib.suppress(OSError):
            disk = os.statvfs(self.path)
            return disk.f_bavail * disk.f_frsize < 2**20
        return False

    def folder(self, *names: str) -> Path:
        """A subfolder, made on first use."""
        folder = self.create().path.joinpath(*names)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    def settings(self) -> dict[str, str]:
        """The MAITERM_* variables: those in the data folder's settings.env, overridden by the environment's."""
        path = self.path / "settings.env"
        try:
            lines = path.read_text(encoding="utf-8-sig").splitlines() if path.exists() else []
        except UnicodeDecodeError:
            raise Refused("bad_setting", f"{path} is not UTF-8 text. Save it as UTF-8.") from None
        stored = {}
        for number, line in enumerate(map(str.strip, lines), 1):
            name, equals, value = line.removeprefix("export ").partition("=")
            if equals and name.startswith("MAITERM_"):
                stored[name.strip()] = value.strip().strip("'\"")
            elif line and not line.startswith("#"):
                raise Refused("bad_setting", f"{path}, line {number}: write each setting as MAITERM_NAME=value.")
        return stored | {name: value for name, value in os.environ.items() if name.startswith("MAITERM_")}

    def secret(self) -> str:
        """The key that signs sessions, made on first use."""
        if not self.create().secret_file.exists():
            scratch = self.path / f".secret.{os.getpid()}"
            write_private(scratch, secrets.token_urlsafe(48))
            with contextlib.suppress(FileExistsError):  # another process got there first, and its key stands
                os.link(scratch, self.secret_file)
            scratch.unlink()
        if not _SECRET.fullmatch(stored := self.secret_file.read_bytes().strip()):
            advice = "Delete it, and a new one is made; browsers then sign in again."
            raise Refused("damaged_file", f"{self.secret_file} is empty or damaged. {advice}")
        return stored.decode()

    def has_tabs(self) -> bool:
        return any(self.path.glob("host/tabs/*/"))

    def was_used(self) -> bool:
        return self.has_tabs() or (self.connection_file.exists() and (self.path / "host").is_dir())

    def has_database(self) -> bool:
        return _has_content(self.database)

    def stranded_log(self) -> Path | None:
        """The write-ahead log of a database that is gone. SQLite would delete it on opening a new one."""
        log = Path(f"{self.database}-wal")
        return log if not self.has_database() and _has_content(log) else None

    def refuse_stranded_log(self) -> None:
        if log := self.stranded_log():
            raise self.data_lost(f"{self.database} is missing or empty, and {log.name} may hold its last writes.")

    def check_database(self) -> None:
        """For a server or a command on SQLite."""
        self.refuse_stranded_log()
        if self.was_used() and not self.has_database():
            raise self.data_lost(f"{self.database} is missing or empty, though this data folder has been in use.")

    def data_lost(self, cause: str) -> Refused:
        return Refused(
            "data_lost",
            f"{cause} Nothing was changed. Put it back, or if it is gone, run `maiterm restore FILE`. "
            "If the data is elsewhere, set MAITERM_DATABASE_URL, or join its server with `maiterm host`. "
            f"To start afresh, run `maiterm down --all` and remove {self.path}.",
        )

    def connection(self) -> Connection | None:
        try:
            stored = json.loads(self.connection_file.read_text())
            texts = [stored[name] for name in ("url", "operator_token", "host_token")]
            if not all(isinstance(text, str) for text in texts):
                return None
            return Connection(texts[0], texts[1], texts[2], stored.get("joined", False))
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def has_joined(self) -> bool:
        connection = self.connection()
        return connection is not None and connection.joined

    def save_connection(self, connection: Connection) -> None:
        self.create()
        write_private(self.connection_file, json.dumps(asdict(connection)))


@dataclass(frozen=True)
class ProcessLock:
    """A lock that the kernel drops when its holder dies, so that it can never be stale."""

    path: Path

    def acquire(self) -> bool:
        """Hold the lock until this process ends. False if another process holds it."""
        held: dict[Path, int] = {}
        for path in self._files:
            if (descriptor := _lock(path)) is None:
                for taken in held.values():
                    os.close(taken)
                return False
            held[path] = descriptor
        threading.Thread(target=_keep_locked, args=[held], name="lock", daemon=True).start()
        return True

    def holder(self) -> int | None:
        """The id of the process that holds the lock. Never ask from that process: closing the file would free it."""
        return next(filter(None, map(_holder_of, self._files)), None)

    @property
    def _files(self) -> tuple[Path, Path]:
        """People and cleaners remove lock files. The twin shows the holder until it has made the other again."""
        return self.path, self.path.with_name(f".{self.path.stem}.held")


def _lock(path: Path) -> int | None:
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        # A record lock, unlike flock, is not inherited by children and can be asked about without taking it.
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        return None
    return descriptor


def _keep_locked(held: dict[Path, int]) -> None:
    while True:
        time.sleep(RELOCK_SECONDS)
        for path, descriptor in held.items():
            with contextlib.suppress(OSError):
                in_place = path.exists() and os.path.samestat(path.stat(), os.fstat(descriptor))
                if not in_place and (fresh := _lock(path)) is not None:
                    held[path] = fresh
                    os.close(descriptor)


def _holder_of(path: Path) -> int | None:
    try:
        descriptor = os.open(path, os.O_RDWR)
    except OSError:
        return None
    try:
        return _lock_holder(descriptor)
    finally:
        os.close(descriptor)


def _lock_holder(descriptor: int) -> int | None:
    # struct flock orders its fields differently on Linux and on the BSDs.
    if sys.platform == "darwin":
        query = struct.pack("qqihh", 0, 0, 0, fcntl.F_WRLCK, os.SEEK_SET)
        _, _, pid, kind, _ = struct.unpack("qqihh", fcntl.fcntl(descriptor, fcntl.F_GETLK, query))
    else:
        query = struct.pack("hhqqi4x", fcntl.F_WRLCK, os.SEEK_SET, 0, 0, 0)
        kind, _, _, _, pid = struct.unpack("hhqqi4x", fcntl.fcntl(descriptor, fcntl.F_GETLK, query))
    return None if kind == fcntl.F_UNLCK else int(pid)


def write_private(path: Path, content: str) -> None:
    """Replace a file whole, readable by this user alone. A crash or a full disk leaves the old content."""
    descriptor, scratch = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        Path(scratch).replace(path)
    except BaseException:
        Path(scratch).unlink(missing_ok=True)
        raise


def _has_content(file: Path) -> bool:
    return file.is_file() and file.stat().st_size > 0
