"""The Celery application: `celery -A maiterm.celery worker`, and `... beat`."""

from celery import Celery

from maiterm.common.environment import use_own_settings
from maiterm.core.periodic import SCHEDULE

use_own_settings()

app = Celery("maiterm")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.add_defaults(lambda: {"beat_schedule": SCHEDULE})
app.autodiscover_tasks(related_name="jobs")
app.set_default()
