from datetime import timedelta

from django.db import models
from django.db.models import Q
from django.utils import timezone

from approvals_app.models import ScriptApproval
from maiterm.common import limits
from maiterm.core.models import Host, Launch, Project, Tab
from maiterm.delivery.models import Message
from maiterm.stack.models import Service
from tasks_app.models import Task


class Condition(models.Model):
    """A watch script that a host's owner wrote and named. The project's agents there wait on it with no card."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="conditions")
    host = models.ForeignKey(Host, models.CASCADE, related_name="conditions")
    name = models.CharField(max_length=limits.NAME.size)
    name_key = models.TextField(editable=False)
    script = models.TextField(help_text="Exit 0: met. Exit 1: not yet. The agent's value is in $MAITERM_VALUE.")
    about = models.CharField(max_length=limits.NAME.size, blank=True, help_text="Tells agents what its value is.")
    pattern = models.CharField(
        max_length=limits.NAME.size,
        blank=True,
        help_text="A regular expression that the whole value must match. By default: an id, a branch or a path.",
    )
    pass_env = models.JSONField(default=list, blank=True, help_text="The names of the variables that it gets.")
    every_seconds = models.PositiveIntegerField(default=60)
    timeout_seconds = models.PositiveIntegerField(default=60)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "host", "name_key"], name="condition_name")]

    def __str__(self) -> str:
        return self.name


class Webhook(models.Model):
    """An address at which something outside can wake the follow-ups that wait for it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="webhooks")
    name = models.CharField(max_length=limits.NAME.size)
    name_key = models.TextField(editable=False)
    key = models.CharField(max_length=40, unique=True, editable=False, help_text="The last part of its address.")
    # Not a digest, as a token's is: checking a signature takes the secret itself.
    secret = models.CharField(max_length=60, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name_key"], name="webhook_name")]

    def __str__(self) -> str:
        return self.name


class WebhookDelivery(models.Model):
    """A request that proved its webhook's secret. Its body is kept only in the messages that it led to."""

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    received_at = models.DateTimeField(default=timezone.now)
    scheme = models.CharField(max_length=10)
    delivery_id = models.CharField(max_length=100, blank=True, help_text="The sender's own, if it gave one.")
    repeated = models.BooleanField(default=False)
    size = models.PositiveIntegerField()
    woke = models.JSONField(default=list, help_text="Each follow-up's id, with its tab's id and name.")

    class Meta:
        verbose_name_plural = "webhook deliveries"
        indexes = [models.Index(fields=["webhook", "received_at"], name="delivery_by_time")]
        constraints = [
            models.UniqueConstraint(
                fields=["webhook", "delivery_id"], condition=Q(repeated=False) & ~Q(delivery_id=""), name="taken_once"
            )
        ]

    def __str__(self) -> str:
        return f"delivery {self.pk} of webhook {self.webhook_id}"


class FollowUp(models.Model):
    """A prompt that goes back to its tab once, when its trigger fires.

    A repeat never fires. It keeps waiting, and each of its runs is a follow-up of its own.
    """

    class Trigger(models.TextChoices):
        TIME = "time"
        SCRIPT = "script"
        SERVICE_READY = "service_ready"
        SERVICE_STOPPED = "service_stopped"
        TASK_DONE = "task_done"
        TASK_READY = "task_ready"
        CONDITION = "condition"
        WEBHOOK = "webhook"
        REPEAT = "repeat"

    class Stage(models.TextChoices):
        WAITING = "waiting"
        QUEUED = "queued"  # in the outbox a few seconds before its time
        FIRED = "fired"  # its message says the rest
        CANCELLED = "cancelled"

    TASK_TRIGGERS = (Trigger.TASK_DONE, Trigger.TASK_READY)
    SCRIPT_TRIGGERS = (Trigger.SCRIPT, Trigger.CONDITION)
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
    condition = models.ForeignKey(Condition, models.SET_NULL, null=True, related_name="+")
    webhook = models.ForeignKey(Webhook, models.SET_NULL, null=True, related_name="+")
    value = models.TextField(blank=True, db_default="", help_text="For the condition, or to find in a webhook's body.")

    cron = models.TextField(blank=True, db_default="", help_text="A repeat's schedule. `due_at` is its next time.")
    zone = models.TextField(blank=True, db_default="", help_text="The time zone in which that was worked out.")
    paused = models.BooleanField(default=False, db_default=False)
    undelivered_runs = models.PositiveSmallIntegerField(default=0, db_default=0, help_text="In a row.")
    gave_up_at = models.DateTimeField(null=True, help_text="Set while a repeat that paused itself waits for a human.")
    run_of = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+", help_text="The repeat.")

    approval = models.ForeignKey(ScriptApproval, models.RESTRICT, null=True, related_name="follow_ups")
    every_seconds = models.PositiveIntegerField(null=True)
    timeout_seconds = models.PositiveIntegerField(null=True)
    next_run_at = models.DateTimeField(null=True, help_text="Empty during a run, and while the script may not run.")
    broken_runs = models.PositiveSmallIntegerField(default=0, help_text="In a row.")
    last_check = models.TextField(blank=True)
    checked_at = models.DateTimeField(null=True)

    recovers = models.CharField(
        max_length=12,
        blank=True,
        default="",
        db_default="",
        help_text="The cause of the stall for which maiterm added it.",
    )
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
            models.Index(fields=["recovers"], name="follow_up_by_recovery"),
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
    def added_by(self) -> str:
        return "maiterm" if self.recovers else self.author or "the agent"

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
