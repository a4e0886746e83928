from django.apps import AppConfig


class PermissionsConfig(AppConfig):
    name = "approvals_app.permissions"

    def ready(self) -> None:
        from approvals_app.kinds import register
        from approvals_app.permissions import host_requests, queries  # noqa: F401  (it registers the host's requests)

        register(queries.PERMISSION)
