"""How a database's schema stands to the one that this maiterm has."""

from django.db.backends.base.base import BaseDatabaseWrapper as Database
from django.db.migrations.executor import MigrationExecutor

from maiterm import __version__
from maiterm.common.errors import Refused


class Schema:
    def __init__(self, database: Database) -> None:
        self.executor = MigrationExecutor(database)
        self.loader = self.executor.loader

    @property
    def is_empty(self) -> bool:
        return not self.loader.applied_migrations

    @property
    def is_behind(self) -> bool:
        return bool(self.executor.migration_plan(self.loader.graph.leaf_nodes()))

    @property
    def applied(self) -> list[tuple[str, str]]:
        """The newest migration that the database has of each app."""
        graph, applied = self.loader.graph, self.loader.applied_migrations
        return [
            key
            for key, node in graph.node_map.items()
            if key in applied and not any(child.key[0] == key[0] and child.key in applied for child in node.children)
        ]

    def refuse_newer(self, what: str) -> "Schema":
        known = set(self.loader.disk_migrations)
        known.update(key for migration in self.loader.disk_migrations.values() for key in migration.replaces)
        if unknown := sorted(set(self.loader.applied_migrations) - known):
            raise Refused(
                "newer_data",
                f"{what} is from a newer maiterm than this one, {__version__} (it has the migration "
                f"{'.'.join(unknown[0])}), and was left as it is. Upgrade maiterm, or restore an older backup.",
            )
        return self
