from django.db import models
from django.db.models import Q
from django.utils import timezone

from maiterm.common import limits
from maiterm.core.models import Host, Project, Recipe, Tab
from maiterm.shifts.planning import LIVE, Stage, State
from tasks_app.models import Task, Workstream


class Shift(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="shifts")
    host = models.ForeignKey(Host, models.CASCADE, related_name="shifts")
    name = models.CharField(max_length=limits.NAME.size, help_text="Its workstream's, or its project's.")
    workstream = models.ForeignKey(Workstream, models.SET_NULL, null=True, related_name="+")
    whole_project = models.BooleanField()
    state = models.CharField(max_length=10, choices=[(each, each) for each in map(str, State)], default="running")
    detail = models.TextField(blank=True, help_text="Why it is paused or has ended, or what it waits for.")
    output = models.TextField(blank=True, help_text="Of the command that kept it from beginning.")

    checkout = models.TextField()
    branch = models.TextField()
    base = models.CharField(max_length=64, blank=True, help_text="Empty until the host has read it.")
    setup = models.TextField(blank=True)
    check_command = models.TextField(blank=True)
    pass_env = models.JSONField(default=list, blank=True, help_text="Names alone. The values stay on the host.")
    timeout_seconds = models.PositiveIntegerField()
    review = models.BooleanField()
    new_tasks = models.BooleanField()
    take_assigned = models.BooleanField()
    until = models.DateTimeField(null=True)
    max_tasks = models.PositiveIntegerField(null=True)

    # What the owner's consent covers.
    cursor = models.BigIntegerField(help_text="The project's newest change at the start.")
    newest_task = models.BigIntegerField()
    assigned = models.JSONField(default=dict, blank=True, help_text="The tab that each task to be taken had then.")
    left_out = models.JSONField(default=dict, blank=True, help_text="By task, the field that kept it out then.")
    included = models.JSONField(default=dict, blank=True, help_text="By task, the cursor at which the owner said so.")

    begun = models.BooleanField(default=False, help_text="The check has passed on its first commit.")
    early_failures = models.PositiveSmallIntegerField(default=0, help_text="In a row.")
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    unread_since = models.DateTimeField(null=True, help_text="Set while its card is in Decisions.")
    watched = models.BooleanField(default=True, db_index=True, help_text="Something may yet move in it.")

    def __str__(self) -> str:
        return f"shift {self.pk}"


class Pool(models.Model):
    """So many of a shift's agents, all started alike."""

    shift = models.ForeignKey(Shift, models.CASCADE, related_name="pools")
    agents = models.PositiveSmallIntegerField()
    key = models.CharField(max_length=40, help_text="Of the host's recipe.")
    runtime = models.CharField(max_length=100)
    label = models.TextField()
    folder = models.TextField()

    def __str__(self) -> str:
        return f"{self.agents} × {self.label}"

    def recipe(self, shift: Shift) -> Recipe:
        place = {"project": shift.project, "host": shift.host, "checkout": shift.checkout}
        return Recipe(key=self.key, runtime=self.runtime, label=self.label, folder=self.folder, **place)


class Assignment(models.Model):
    """One go of a shift at one task."""

    shift = models.ForeignKey(Shift, models.CASCADE, related_name="assignments")
    pool = models.ForeignKey(Pool, models.CASCADE, related_name="+")
    task = models.ForeignKey(Task, models.SET_NULL, null=True, related_name="+")
    number = models.BigIntegerField(help_text="The task's id, which outlives it here.")
    title = models.CharField(max_length=limits.NAME.size)
    tab = models.ForeignKey(Tab, models.SET_NULL, null=True, related_name="+")
    worktree = models.CharField(max_length=100)

    stage = models.CharField(max_length=12, choices=[(each, each) for each in map(str, Stage)], default="preparing")
    step = models.PositiveIntegerField(default=1, help_text="Rises with each stage. The host's reports carry it.")
    stage_at = models.DateTimeField(default=timezone.now)
    detail = models.TextField(blank=True)
    output = models.TextField(blank=True, help_text="Of the last command that failed.")
    sha = models.CharField(max_length=64, blank=True, help_text="What is to be merged; once done, the merge.")
    bounces = models.PositiveSmallIntegerField(default=0)
    nudged = models.BooleanField(default=False)
    counted = models.BooleanField(default=False, help_text="It has added to the early failures, or ended their run.")
    unread = models.BooleanField(default=False, help_text="Its failure is in Decisions.")
    superseded = models.BooleanField(default=False, help_text="The owner has asked for another go.")

    timeline = models.JSONField(default=list, help_text="Each activity, with the time at which it began.")
    commits = models.PositiveIntegerField(default=0)
    turns = models.PositiveIntegerField(null=True)
    tokens = models.PositiveBigIntegerField(null=True)
    recoveries = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["task"], condition=Q(stage__in=list(map(str, LIVE))), name="one_shift_a_task"
            ),
            models.UniqueConstraint(fields=["shift"], condition=Q(stage="merging"), name="one_merge_at_a_time"),
        ]

    def __str__(self) -> str:
        return f"#{self.number} in shift {self.shift_id}"
