"""Watches the running server's files, which a cleaner or a slip of the hand may take away; and its memory."""

import logging
import os
import signal
import sqlite3
import threading
import time
from contextlib import suppress
from typing import Any

from django.conf import settings

from maiterm.common.home import Connection, Home
from maiterm.embedded.memory import Thrift

logger = logging.getLogger(__name__)

LOOK_SECONDS = 1


class Upkeep:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._connection = home.connection()
        # Both are opened now, so that they lead to the file wherever it is moved to. The first is never closed, since
        # that would drop this process's SQLite locks.
        self._file = None if settings.DATABASE_URL else os.open(home.database, os.O_RDONLY)
        self._database = sqlite3.connect(":memory:" if self._file is None else home.database, timeout=1)
        self._database.execute("PRAGMA schema_version")

    def start(self) -> None:
        if self._file is not None:
            self._open_no_other_file()
        threading.Thread(target=self._watch, name="upkeep", daemon=True).start()

    def finish(self) -> None:
        """Leave all the data in the one file, for someone who copies or moves only that."""
        if self._file is not None and not self._emptied_the_log(self._file):
            logger.warning("The last writes may be only in %s-wal. Keep it with the database.", self._home.database)

    def _emptied_the_log(self, file: int) -> bool:
        if os.fstat(file).st_nlink == 0:  # a move to another disk is a copy, which no write to this file would reach
            return False
        try:
            (held_up, _, _) = self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        except sqlite3.Error:
            return False
        return not held_up

    def _open_no_other_file(self) -> None:
        """Reading a new file at the database's path would wipe the write-ahead log, with the last writes in it."""
        is_in_place = self._database_is_in_place

        class CheckedConnection(sqlite3.Connection):
            def __init__(self, *args: Any, **kwargs: Any) -> None:
                super().__init__(*args, **kwargs)  # this opens the file, and reads none of it
                if not is_in_place():
                    self.close()
                    raise sqlite3.OperationalError("its file was replaced")

        never_created = f"{self._home.database.absolute().as_uri()}?mode=rw"
        options: Any = settings.DATABASES["default"]["OPTIONS"]
        options.update(database=never_created, factory=CheckedConnection)

    def _watch(self) -> None:
        thrift = Thrift()
        while self._database_is_in_place():
            self._connection = self._home.connection() or self._restored_connection()
            time.sleep(LOOK_SECONDS)
            thrift.look()
        logger.error("%s was moved or deleted. The server stops.", self._home.database)
        os.kill(os.getpid(), signal.SIGTERM)

    def _database_is_in_place(self) -> bool:
        try:
            return self._file is None or os.path.samestat(os.fstat(self._file), self._home.database.stat())
        except OSError as error:
            return not isinstance(error, FileNotFoundError)

    def _restored_connection(self) -> Connection | None:
        if self._connection:
            with suppress(OSError):
                self._home.save_connection(self._connection)
        return self._connection
