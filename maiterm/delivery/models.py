import secrets
from datetime import timedelta

from django.db import models
from django.db.models import Q
from django.utils import timezone

from maiterm.core.models import Tab


def new_reference() -> str:
    return f"mt-{secrets.token_hex(6)}"


class Message(models.Model):
    """Text on its way to a tab's agent. It is typed at most once for each time that a human asks."""

    class State(models.TextChoices):
        DUE = "due"  # from `due_at`, which a sweep that looks ahead sets a few seconds from now
        SENDING = "sending"
        DELIVERED = "delivered"
        UNCONFIRMED = "unconfirmed"
        EXPIRED = "expired"
        CANCELLED = "cancelled"

    class Alert(models.TextChoices):
        """Why a human should look at it."""

        STALLED = "stalled", "A message is held up"
        RESTART_FAILED = "restart_failed", "An agent could not be restarted"
        UNCONFIRMED = "unconfirmed", "A message may not have arrived"
        EXPIRED = "expired", "A message expired undelivered"
        TROUBLE = "trouble", "An agent stopped after a message"

    LIFETIME = timedelta(days=7)

    tab = models.ForeignKey(Tab, models.CASCADE, related_name="messages")
    kind = models.CharField(max_length=20)
    heading = models.TextField(blank=True, help_text="Follows the label on the frame's first line.")
    text = models.TextField()
    by_human = models.BooleanField(help_text="If not, the text is kept from attaching files and imitating the frame.")
    output = models.TextField(blank=True, help_text="What a script printed.")
    reference = models.CharField(max_length=15, unique=True, default=new_reference, editable=False)
    state = models.CharField(max_length=12, choices=State, default=State.DUE)
    attempt = models.PositiveIntegerField(default=1)
    hold = models.CharField(max_length=20, blank=True, help_text="The host's last reason for not typing it.")
    hold_detail = models.TextField(blank=True)
    in_box = models.BooleanField(
        default=False, db_default=False, help_text="Its text, and nothing else, is in the agent's input box."
    )
    insisted = models.BooleanField(
        default=False, db_default=False, help_text="A human wants it now, so a usage limit does not hold it."
    )
    only_finish = models.BooleanField(
        default=False, db_default=False, help_text="Its host may go on where it was cut off, but not paste it afresh."
    )
    outcome = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    stuck_since = models.DateTimeField(null=True, help_text="Since when something other than a turn has held it.")
    claimed_at = models.DateTimeField(null=True)
    typed_at = models.DateTimeField(null=True)
    delivered_at = models.DateTimeField(null=True)
    alert = models.CharField(max_length=20, choices=Alert, blank=True, help_text="The last one raised.")
    alert_detail = models.TextField(blank=True)
    alert_at = models.DateTimeField(null=True, help_text="Set while the alert waits for a human.")

    class Meta:
        indexes = [
            models.Index(fields=["state", "due_at"], name="message_by_state"),
            models.Index(fields=["alert_at"], condition=Q(alert_at__isnull=False), name="message_alerts"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["tab"], condition=Q(state="sending", typed_at=None), name="one_message_being_typed"
            )
        ]

    def __str__(self) -> str:
        return f"{self.kind.replace('_', '-')} message {self.pk}"


class Snag(models.Model):
    """A row on which a sweep fails. It is set aside between tries, so that it holds up no other."""

    sweep = models.CharField(max_length=40)
    row_id = models.BigIntegerField()
    tab = models.ForeignKey(Tab, models.CASCADE, related_name="+")
    detail = models.TextField()
    since = models.DateTimeField(default=timezone.now)
    retry_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sweep", "row_id"], name="snag_once")]

    def __str__(self) -> str:
        return self.detail
