from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.utils import timezone

from approvals_app.models import Notification
from maiterm.core.models import Token


class SigningKey(models.Model):
    """What push services know this installation by. It is a row, so that every process and every restore has it."""

    ONLY = 1

    private = models.TextField()
    public = models.TextField()

    def __str__(self) -> str:
        return "Web Push key"


class Destination(models.Model):
    """A place to which a user's notifications go."""

    class Kind(models.TextChoices):
        WEB_PUSH = "web_push", "Web Push"
        APPRISE = "apprise"

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind)
    name = models.TextField()
    address = models.TextField(help_text="A secret: whoever has it can send there.")
    token = models.OneToOneField(Token, models.CASCADE, null=True, related_name="+", help_text="The device's.")
    keys = models.JSONField(default=dict, help_text="The browser's, to encrypt for.")
    created_at = models.DateTimeField(default=timezone.now)
    leased_until = models.DateTimeField(default=timezone.now, help_text="One worker at a time sends here.")
    sent_at = models.DateTimeField(null=True)
    failure = models.TextField(blank=True, help_text="Why the last attempt failed; empty if it did not.")

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(kind="web_push", token__isnull=False) | Q(kind="apprise", token=None),
                name="subscription_has_its_device",
            )
        ]

    def __str__(self) -> str:
        return self.name


class Dispatch(models.Model):
    """One notification on its way to one destination. With no notification, it is a test."""

    destination = models.ForeignKey(Destination, models.CASCADE, related_name="dispatches")
    notification = models.ForeignKey(Notification, models.CASCADE, null=True, related_name="+")
    due_at = models.DateTimeField(null=True, default=timezone.now, help_text="Null once it is sent or given up.")
    attempts = models.PositiveSmallIntegerField(default=0)
    sent = models.BooleanField(default=False)

    class Meta:
        verbose_name_plural = "dispatches"
        indexes = [models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="dispatch_pending")]

    def __str__(self) -> str:
        return f"dispatch {self.pk}"
