from django.apps import AppConfig
from django.db.models.signals import post_migrate


class CoreConfig(AppConfig):
    name = "maiterm.core"
    verbose_name = "Projects and tabs"

    def ready(self) -> None:
        from maiterm.core.actions.operators import create_groups

        post_migrate.connect(create_groups, sender=self)
