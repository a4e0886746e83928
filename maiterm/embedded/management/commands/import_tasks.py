import gc
import sys
import time
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.db import transaction

from maiterm.core.actions.operators import first_operator
from maiterm.core.actors import Actor
from maiterm.embedded import chosen_project
from maiterm.embedded.schema import prepare_for_command
from tasks_app.transfer.importing import Import
from tasks_app.transfer.recognise import read_board
from tasks_app.transfer.records import Report
from tasks_app.transfer.summary import summary


class Command(BaseCommand):
    help = "Import tasks from another board, a checklist, a sheet or an export."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path)
        parser.add_argument("--project", default="", help="by default, that of the current folder")
        parser.add_argument("--dry-run", action="store_true")

    def handle(self, *, path: Path, project: str, dry_run: bool, **_: Any) -> None:
        report, status = Report(), _Status()
        gc.disable()  # it would scan the growing list of records over and over, and find nothing to free
        try:
            status.show("Reading…")
            board = read_board(path, report)
            prepare_for_command()
            chosen = chosen_project.find(project)
            status.show(f"Checking {len(board.records):,} tasks…")
            job = Import(board, report)
            if dry_run:
                added = job.preview(chosen)
            else:
                actor = Actor.human(first_operator())
                with transaction.atomic():  # a failed import leaves no empty project either
                    chosen = chosen if chosen.pk else chosen_project.find_or_create(project)
                    added = job.store(actor=actor, project=chosen, progress=status.count)
        finally:
            gc.enable()
            status.show("")
        for line in summary(added, report, source=board.format, project=chosen.name, dry_run=dry_run):
            self.stdout.write(f"{line}\n")


class _Status:
    """One line on standard error: rewritten in a terminal, and elsewhere repeated only when the import is slow."""

    _LOGGED_EVERY_SECONDS = 2

    def __init__(self) -> None:
        self._logged_at = time.monotonic()

    def count(self, stored: int, total: int) -> None:
        self.show(f"Storing {stored:,} of {total:,} tasks…")

    def show(self, text: str) -> None:
        if sys.stderr.isatty():
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
        elif text and time.monotonic() - self._logged_at >= self._LOGGED_EVERY_SECONDS:
            self._logged_at = time.monotonic()
            print(text, file=sys.stderr)
