from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.utils import timezone

from maiterm.common.stalls import Cause
from maiterm.core.models import Host, Project, Tab
from tasks_app.models import Task


class ScriptApproval(models.Model):
    """A host owner's word on one exact script in one folder. It is answered once; asking again makes a new row."""

    class State(models.TextChoices):
        UNANSWERED = "unanswered"
        ALLOWED = "allowed"
        DECLINED = "declined"
        REVOKED = "revoked"

    STANDING = (State.UNANSWERED, State.ALLOWED)

    host = models.ForeignKey(Host, models.CASCADE, related_name="script_approvals")
    project = models.ForeignKey(Project, models.SET_NULL, null=True, related_name="+", help_text="Where it was asked.")
    folder = models.TextField()
    script = models.TextField()
    fingerprint = models.CharField(max_length=64, editable=False, help_text="Of the folder and the script.")
    state = models.CharField(max_length=10, choices=State, default=State.UNANSWERED)
    created_at = models.DateTimeField(default=timezone.now)
    answered_by = models.TextField(blank=True)
    answered_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["state"], name="approval_by_state")]
        constraints = [
            models.UniqueConstraint(
                fields=["host", "fingerprint"],
                condition=Q(state__in=["unanswered", "allowed"]),
                name="one_approval_per_script",
            )
        ]

    def __str__(self) -> str:
        return f"script approval {self.pk}"


class HandOff(models.Model):
    """The card that says that an agent assigned a task to another tab. Answering it deletes it."""

    task = models.OneToOneField(Task, models.CASCADE, related_name="+")
    tab = models.ForeignKey(Tab, models.CASCADE, related_name="+")
    from_tab_name = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = "hand-off"

    def __str__(self) -> str:
        return f"hand-off of task {self.task_id}"


_CAUSES = [(cause.value, cause.value) for cause in Cause]


class Halt(models.Model):
    """How a tab's agent has stopped, as its host saw it. Whether that is a stall depends on the tab's work."""

    tab = models.OneToOneField(Tab, models.CASCADE, primary_key=True, related_name="+")
    cause = models.CharField(
        max_length=12, choices=_CAUSES, blank=True, db_index=True, help_text="Empty if it has not."
    )
    key = models.CharField(max_length=40, blank=True, help_text="The same until the agent moves.")
    since = models.DateTimeField(default=timezone.now)
    detail = models.TextField(blank=True)
    digest = models.CharField(max_length=64, blank=True, help_text="Of the screen, at a dialog.")
    in_turn = models.BooleanField(default=False, help_text="It stopped in a turn, or as it started.")
    attended = models.BooleanField(default=False, help_text="Someone was at its terminal.")
    needs_human = models.BooleanField(default=False, help_text="Telling it to continue would not help.")
    resets_at = models.DateTimeField(null=True)
    resumes = models.BooleanField(default=False, help_text="Its CLI keeps the turn, and goes on at the reset.")
    failing_since = models.DateTimeField(default=timezone.now, help_text="The first of these errors in a row.")

    def __str__(self) -> str:
        return f"halt of tab {self.tab_id}"


class Absence(models.Model):
    """How long a host has been away while the server was awake to miss it."""

    host = models.OneToOneField(Host, models.CASCADE, primary_key=True, related_name="+")
    seconds = models.FloatField()
    counted_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"absence of host {self.host_id}"


class Stall(models.Model):
    """A tab that has work, and that nothing will move. The row goes when its agent does move."""

    tab = models.OneToOneField(Tab, models.CASCADE, related_name="+")
    cause = models.CharField(max_length=12, choices=_CAUSES)
    key = models.CharField(max_length=40, help_text="Of its halt.")
    since = models.DateTimeField()
    task = models.ForeignKey(Task, models.SET_NULL, null=True, related_name="+")
    detail = models.TextField(blank=True)
    digest = models.CharField(max_length=64, blank=True)
    ring_at = models.DateTimeField(help_text="Its owner is not notified before this.")
    rung_at = models.DateTimeField(null=True)
    dismissed = models.BooleanField(default=False)

    recovering = models.BooleanField(default=False, help_text="It should go on without a human.")
    plan = models.TextField(blank=True, help_text="What maiterm will do next.")
    recovery = models.BigIntegerField(null=True, help_text="The follow-up that maiterm added for it.")
    given_up = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"the stall of tab {self.tab_id}"

    @property
    def is_usage_limit(self) -> bool:
        return self.cause == Cause.USAGE_LIMIT


class DecisionKind(models.TextChoices):
    """The names of this app's first kinds. `kinds.KINDS` has them all."""

    QUESTION = "question"
    SCRIPT = "script"
    HAND_OFF = "hand_off"
    ALERT = "alert"


class Notification(models.Model):
    """Tells a user, once, that something has joined Decisions."""

    user = models.ForeignKey(User, models.CASCADE, db_index=False, related_name="+")
    kind = models.CharField(max_length=20, help_text="The name of a kind of decision.")
    subject_id = models.BigIntegerField(help_text="The id of the item in Decisions.")
    key = models.CharField(max_length=40, help_text="A later notification with the same key replaces this one.")
    title = models.TextField()
    body = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    shown_on = models.ManyToManyField(Host, related_name="+")

    class Meta:
        indexes = [models.Index(fields=["user", "created_at"], name="notification_by_user")]

    def __str__(self) -> str:
        return self.title
