from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser

from maiterm.common.text import plural
from maiterm.core.actions.operators import first_operator
from maiterm.embedded import restoring
from maiterm.embedded.hindsight import LEAP
from maiterm.embedded.local_host import save_connection


class Command(BaseCommand):
    help = "Replace all data with a backup, keeping a copy of what was there."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **_: Any) -> None:
        restoring.claim_installation()
        restored = restoring.restore(file)
        if last := settings.HOME.connection():  # or the next start would take this for another folder's database
            save_connection(settings.HOME, url=last.url, operator=first_operator())
        self.stdout.write(f"Restored {file}.")
        if restored.kept:
            self.stdout.write(f"What it replaced is kept in {restored.kept}.")
        if restored.kept_log:
            self.stdout.write(
                f"The last writes to the missing database may be in {restored.kept_log}. If you have that database "
                "as FILE, move this to FILE-wal and restore FILE."
            )
        if restored.outcome.leapt:
            self.stdout.write(f"Nothing here shows what happened after the backup, so new ids skip ahead by {LEAP:,}.")
        if restored.outcome.unconfirmed:
            count = plural(restored.outcome.unconfirmed, "message")
            self.stdout.write(f"{count} may have been typed since. None is typed again unless you ask, in Decisions.")
        self.stdout.write("When the server starts, it stops the agents of tabs that were opened after the backup.")
