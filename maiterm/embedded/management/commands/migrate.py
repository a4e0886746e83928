from typing import Any

from django.core.management.commands import migrate

from maiterm.embedded.schema import guarded_migration


class Command(migrate.Command):
    help = "Django's migrate, after a backup. Data from a newer maiterm is refused."

    def handle(self, *args: Any, **options: Any) -> None:
        if options["plan"] or options["check_unapplied"]:
            super().handle(*args, **options)
            return
        # Naming a migration may mean going backwards.
        with guarded_migration(even_if_current=bool(options["migration_name"])):
            super().handle(*args, **options)
