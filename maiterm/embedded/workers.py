"""Celery's worker and beat, on threads of the server's process."""

import os
import threading

from celery.beat import Service

from maiterm.celery import app, make_app
from maiterm.core.beat import Scheduler
from maiterm.core.periodic import SLOW_QUEUE

_THREADS = {"celery": 4, SLOW_QUEUE: 4}


def start_celery() -> None:
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks are for CI, and would slow each start
    app.loader.import_default_modules()
    for queue, threads in _THREADS.items():
        # The queues to read are a setting of the application, so each worker has its own.
        worker = make_app().WorkController(
            hostname=f"{queue}@maiterm",
            pool="threads",
            concurrency=threads,
            queues=[queue],
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        )
        threading.Thread(target=worker.start, name=f"worker-{queue}", daemon=True).start()
    threading.Thread(target=Service(app, scheduler_cls=Scheduler).start, name="beat", daemon=True).start()
