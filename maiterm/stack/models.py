from django.db import models
from django.db.models import Q
from django.utils import timezone

from maiterm.common import limits
from maiterm.core.models import Host, Project


class Service(models.Model):
    class State(models.TextChoices):
        UNCHECKED = "unchecked"  # watched only, and its host has not looked yet
        STOPPED = "stopped"
        STARTING = "starting"
        READY = "ready"
        STOPPING = "stopping"
        CRASHED = "crashed"

    project = models.ForeignKey(Project, models.CASCADE, related_name="services")
    host = models.ForeignKey(Host, models.PROTECT, related_name="services")
    name = models.CharField(max_length=limits.NAME.size)
    name_key = models.TextField(editable=False)
    command = models.TextField(blank=True, help_text="Run by /bin/sh. Empty for one that something else runs.")
    folder = models.TextField(blank=True, help_text="By default, that of the project's newest tab on the host.")
    port = models.PositiveIntegerField(null=True, blank=True, help_text="Ready when this port is open. Sets $PORT.")
    url = models.TextField("URL", blank=True, help_text="Ready when this answers with a status below 400.")
    pattern = models.TextField(blank=True, help_text="Ready when a line of output matches this regular expression.")
    state = models.CharField(max_length=10, choices=State, default=State.STOPPED)
    since = models.DateTimeField(default=timezone.now)
    run = models.CharField(max_length=32, blank=True, editable=False, help_text="Names the latest start.")
    restarting = models.BooleanField(default=False, help_text="It starts again once it has stopped.")
    exit_code = models.IntegerField(null=True, help_text="Negative for a signal.")
    detail = models.TextField(blank=True, help_text="How it ended.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name_key"], name="service_name"),
            models.CheckConstraint(
                condition=Q(url="", pattern="") | Q(port=None, pattern="") | Q(port=None, url=""),
                name="service_has_one_check",
            ),
            models.CheckConstraint(
                condition=~Q(command="", port=None, url=""), name="service_is_run_or_can_be_watched"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_ready(self) -> bool:
        return self.state == self.State.READY

    @property
    def is_running(self) -> bool:
        return self.state in (self.State.STARTING, self.State.READY, self.State.STOPPING)


class Lookup(models.Model):
    """A question to a host. The row lives only while somebody waits for the answer."""

    class Kind(models.TextChoices):
        LOG = "log"
        PROCFILE = "procfile"

    host = models.ForeignKey(Host, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=40, help_text="A name from `lookup_wire`.")
    arguments = models.JSONField()
    answer = models.TextField(blank=True, help_text="Not empty once it is answered. The answer is never stored.")
    asked_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.kind} from host {self.host_id}"
