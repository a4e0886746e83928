"""Beat's scheduler. What is due lives in rows, so it keeps no file."""

from datetime import timedelta
from typing import Any

from celery import beat


class Scheduler(beat.Scheduler):
    def adjust(self, n: Any, drift: float = 0) -> Any:
        """Celery wakes 10 ms before each job, and spins until it is due."""
        return super().adjust(n, drift)

    def tick(self, *args: Any, **kwargs: Any) -> Any:
        """Celery waits for the wall clock to pass each job's last run, which takes hours if the clock was set back."""
        now = self.app.now()
        for entry in self.schedule.values():
            if entry.last_run_at and entry.last_run_at > now:
                entry.last_run_at = now - timedelta(days=1)  # so that it runs at once
                self._heap = None
        return super().tick(*args, **kwargs)
