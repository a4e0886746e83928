"""The Celery application: `celery -A maiterm.celery worker`, and `... beat`."""

from celery import Celery

from maiterm.common.environment import use_own_settings
from maiterm.core.periodic import SCHEDULE, SLOW_QUEUE

_ROUTES = {"approvals_app.push.jobs.send_due": {"queue": SLOW_QUEUE}}


def make_app() -> Celery:
    made = Celery("maiterm", set_as_current=False)
    made.config_from_object("django.conf:settings", namespace="CELERY")
    made.add_defaults(lambda: {"beat_schedule": SCHEDULE, "task_routes": _ROUTES})
    made.autodiscover_tasks(related_name="jobs")
    return made


use_own_settings()
app = make_app()
app.set_default()
