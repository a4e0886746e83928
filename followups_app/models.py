from datetime import timedelta

from django.db import models
from django.db.models import Q
from django.utils import timezone

from approvals_app.models import ScriptApproval
from maiterm.common import limits
from maiterm.core.models import Launch, Tab
from maiterm.delivery.models import Message
from maiterm.stack.models import Service
from tasks_app.models import Task


class FollowUp(models.Model):
    """A prompt that goes back to its tab once, when its trigger fires."""

    class Trigger(models.TextChoices):
        TIME = "time"
        SCRIPT = "script"
        SERVICE_READY = "service_ready"
        SERVICE_STOPPED = "service_stopped"
        TASK_DONE = "task_done"
        TASK_READY = "task_ready"

    class Stage(models.TextChoices):
        WAITING = "waiting"
        QUEUED = "queued"  # in the outbox a few seconds before its time
        FIRED = "fired"  # its message says the rest
        CANCELLED = "cancelled"

    TASK_TRIGGERS = (Trigger.TASK_DONE, Trigger.TASK_READY)
    MOST_PENDING = 10  # in one tab
    SHORTEST_WAIT = timedelta(minutes=1)
    LONGEST_WAIT = timedelta(days=7)

    tab = models.ForeignKey(Tab, models.CASCADE, related_name="follow_ups")
    prompt = models.TextField()
    author = models.TextField(blank=True, help_text="The user who added it; empty if the agent did.")
    session_id = models.CharField(max_length=200, blank=True, help_text="The tab's conversation when it was made.")
    trigger = models.CharField(max_length=20, choices=Trigger)
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.WAITING)
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(null=True, help_text="Its time; with any other trigger, its deadline.")
    is_span = models.BooleanField(null=True, editable=False, help_text="Its time was given in minutes from then.")
    expires_at = models.DateTimeField(null=True, help_text="When it gives up on an event or a script.")
    outcome = models.TextField(blank=True, help_text="What ended the wait.")
    message = models.OneToOneField(Message, models.CASCADE, null=True, related_name="follow_up")

    subject = models.CharField(max_length=limits.NAME.size, blank=True, help_text="Names the script, service or task.")
    service = models.ForeignKey(Service, models.SET_NULL, null=True, related_name="+")
    task = models.ForeignKey(Task, models.SET_NULL, null=True, related_name="+")

    approval = models.ForeignKey(ScriptApproval, models.RESTRICT, null=True, related_name="follow_ups")
    every_seconds = models.PositiveIntegerField(null=True)
    timeout_seconds = models.PositiveIntegerField(null=True)
    next_run_at = models.DateTimeField(null=True, help_text="Empty during a run, and while the script may not run.")
    broken_runs = models.PositiveSmallIntegerField(default=0, help_text="In a row.")
    last_check = models.TextField(blank=True)
    checked_at = models.DateTimeField(null=True)

    restart = models.ForeignKey(Launch, models.SET_NULL, null=True, related_name="+", help_text="Its one attempt.")
    restart_consented = models.BooleanField(default=False, help_text="Send now was clicked with the agent gone.")

    class Meta:
        verbose_name = "follow-up"
        # Each sweep reads one of these, so its cost does not grow with what is not yet due.
        indexes = [
            models.Index(fields=["stage", "due_at"], name="follow_up_by_due"),
            models.Index(fields=["stage", "expires_at"], name="follow_up_by_expiry"),
            models.Index(fields=["stage", "next_run_at"], name="follow_up_by_next_run"),
            models.Index(fields=["stage", "trigger"], name="follow_up_by_trigger"),
        ]
        constraints = [
            models.CheckConstraint(
                condition=Q(stage__in=["queued", "fired"], message__isnull=False)
                | Q(stage__in=["waiting", "cancelled"], message=None),
                name="fired_has_a_message",
            ),
            models.CheckConstraint(condition=~Q(trigger="time", due_at=None), name="time_has_a_due_at"),
            models.CheckConstraint(condition=~Q(trigger="script", approval=None), name="script_has_an_approval"),
        ]

    def __str__(self) -> str:
        return f"follow-up {self.pk}"

    @property
    def state(self) -> str:
        if self.message is None:
            return self.stage
        early = self.message.state == Message.State.DUE and self.message.due_at > timezone.now()
        return self.Stage.WAITING.value if early else self.message.state


class ScriptRun(models.Model):
    """One run of a watch script, leased to its tab's host."""

    class Result(models.TextChoices):
        PASSED = "passed"
        NOT_YET = "not_yet"
        BROKEN = "broken"
        VOID = "void"  # the host says that it does not count
        LOST = "lost"  # its lease lapsed, or was taken back

    follow_up = models.ForeignKey(FollowUp, models.CASCADE, related_name="runs")
    leased_until = models.DateTimeField(null=True, help_text="Empty once it has a result.")
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    result = models.CharField(max_length=10, choices=Result, blank=True)
    exit_code = models.IntegerField(null=True)
    detail = models.TextField(blank=True)
    output = models.TextField(blank=True)
    seconds = models.FloatField(null=True)

    class Meta:
        indexes = [models.Index(fields=["leased_until"], name="run_by_lease")]
        constraints = [
            models.UniqueConstraint(
                fields=["follow_up"], condition=Q(leased_until__isnull=False), name="one_run_at_a_time"
            )
        ]

    def __str__(self) -> str:
        return f"run {self.pk} of follow-up {self.follow_up_id}"
