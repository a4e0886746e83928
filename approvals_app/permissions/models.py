import hashlib
from typing import Any

from django.db import models
from django.utils import timezone

from maiterm.core.models import Tab


class PermissionRequest(models.Model):
    """One call for which an agent's hook waits. Its host decides whose answer came first, and the row then goes."""

    tab = models.ForeignKey(Tab, models.CASCADE, related_name="+")
    key = models.CharField(max_length=32, help_text="The host's name for that one wait.")
    tool = models.TextField()
    input = models.TextField(blank=True, help_text="As JSON. Empty if it is too large to show.")
    answers = models.JSONField(default=list, help_text="To its questions, so far.")
    rung = models.BooleanField(default=False)
    asked_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tab", "key"], name="permission_once")]

    def __str__(self) -> str:
        return f"permission request {self.pk}"

    @property
    def digest(self) -> str:
        shown: list[Any] = [self.key, self.tool, self.input, self.answers]
        return hashlib.sha256(ascii(shown).encode()).hexdigest()
