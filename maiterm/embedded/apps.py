from django.apps import AppConfig


class EmbeddedConfig(AppConfig):
    name = "maiterm.embedded"

    def ready(self) -> None:
        import maiterm.celery  # noqa: F401  (so that a job asked for in any process goes to our broker)
