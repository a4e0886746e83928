from django.apps import AppConfig
from django.contrib.auth.signals import user_login_failed
from django.db.models.signals import post_migrate


class CoreConfig(AppConfig):
    name = "maiterm.core"
    verbose_name = "Projects and tabs"

    def ready(self) -> None:
        from maiterm.core.actions.operators import create_groups
        from maiterm.core.web.throttle import note_failure

        user_login_failed.connect(note_failure)
        post_migrate.connect(create_groups, sender=self)
