from django.apps import AppConfig


class PushConfig(AppConfig):
    name = "approvals_app.push"

    def ready(self) -> None:
        from approvals_app.push import actions, jobs
        from approvals_app.signals import notification_made
        from maiterm.core.signals import token_revoked

        notification_made.connect(jobs.on_notification_made)
        token_revoked.connect(actions.on_token_revoked)
