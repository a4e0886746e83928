from typing import Any

from django.core.management.base import BaseCommand

from maiterm.common.text import plural
from maiterm.embedded import restoring


class Command(BaseCommand):
    help = "Move the data folder's SQLite database into the PostgreSQL one that MAITERM_DATABASE_URL names."
    requires_system_checks = []

    def handle(self, **_: Any) -> None:
        restoring.claim_installation()
        rows, kept = restoring.move_to_postgres()
        self.stdout.write(f"Moved {plural(rows, 'row')} into PostgreSQL. The SQLite file is now {kept}.")
        self.stdout.write("From now on, set MAITERM_DATABASE_URL wherever maiterm runs.")
