import signal
import sys
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from maiterm.common.errors import NotFound, Unavailable
from maiterm.embedded import chosen_project
from maiterm.embedded.schema import prepare_for_command
from tasks_app.transfer.exporting import export_csv, export_json

_FORMATS = {"json": export_json, "csv": export_csv}


class Command(BaseCommand):
    help = "Print a project's tasks as JSON or CSV."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--project", default="", help="by default, that of the current folder")
        parser.add_argument("--format", choices=_FORMATS, default="json", dest="file_format")

    def handle(self, *, project: str, file_format: str, **_: Any) -> None:
        prepare_for_command()
        chosen = chosen_project.find(project)
        if chosen.pk is None:
            raise NotFound(f"There is no project “{chosen.name}” to export. Name one with --project.")
        try:
            # UTF-8 and untranslated line ends, whatever the locale.
            with open(sys.stdout.fileno(), "w", encoding="utf-8", newline="", closefd=False) as out:
                _FORMATS[file_format](chosen, out)
        except BrokenPipeError:  # as `head` causes
            sys.exit(128 + signal.SIGPIPE)
        except OSError as error:
            raise Unavailable("export_failed", f"The export is incomplete: {error.strerror}. Try again.") from error
