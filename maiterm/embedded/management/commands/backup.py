from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser

from maiterm.common.errors import Refused
from maiterm.embedded import backups, tables
from maiterm.embedded.versions import Schema


class Command(BaseCommand):
    help = "Write a consistent copy of the database to one file, and print its path."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", nargs="?", type=Path, help="A new file, or a folder.")

    def handle(self, *, path: Path | None, **_: Any) -> None:
        if not settings.DATABASE_URL:
            settings.HOME.check_database()
        if Schema(tables.live()).is_empty if settings.DATABASE_URL else not settings.HOME.has_database():
            raise Refused("no_data", "There is nothing to back up yet. Check MAITERM_HOME and MAITERM_DATABASE_URL.")
        destination = path if path and not path.is_dir() else backups.new_path("maiterm", path)
        self.stdout.write(str(backups.back_up(destination.absolute())))
