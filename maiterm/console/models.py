from django.db import models

from maiterm.core.models import Tab


class Watcher(models.Model):
    """One page that is showing a tab's terminal. A row, because its socket and the host's may be on two servers."""

    tab = models.ForeignKey(Tab, models.CASCADE, related_name="+")
    until = models.DateTimeField(help_text="Its socket keeps moving this on, so a server that dies leaves no watcher.")

    def __str__(self) -> str:
        return f"watcher of tab {self.tab_id}"
