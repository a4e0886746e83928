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
        self._file = None if settings.DATABASE_URL else home.database.stat()
        # Opened now, so that it leads to the file wherever that is moved to.
        self._database = sqlite3.connect(home.database if self._file else ":memory:", timeout=1)
        self._database.execute("PRAGMA schema_version")

    def start(self) -> None:
        if self._file:
            self._open_no_other_file()
        threading.Thread(target=self._watch, name="upkeep", daemon=True).start()

    def finish(self) -> None:
        """Leave all the data in the one file, for someone who copies or moves only that."""
        with suppress(sqlite3.Error):
            self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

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
        logger.error("%s was moved or deleted. The server stops, so that no write is lost.", self._home.database)
        os.kill(os.getpid(), signal.SIGTERM)

    def _database_is_in_place(self) -> bool:
        try:
            return self._file is None or os.path.samestat(self._file, self._home.database.stat())
        except OSError as error:
            return not isinstance(error, FileNotFoundError)

    def _restored_connection(self) -> Connection | None:
        if self._connection:
            with suppress(OSError):
                self._home.save_connection(self._connection)
        return self._connection
