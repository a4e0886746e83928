import hashlib

from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from maiterm.common import limits
from maiterm.common.text import match_key
from maiterm.core.actors import SYSTEM
from maiterm.core.models import Host, Project, Tab
from maiterm.delivery.models import Message
from tasks_app import lanes
from tasks_app.folding import folded_copy
from tasks_app.lanes import Lane


def key_of(name: str) -> str:
    """Equal for two spellings of one title or name. Hashed, as normalising can outgrow an index entry."""
    return hashlib.blake2b(match_key(name).encode(), digest_size=16).hexdigest()


class Workstream(models.Model):
    NONE = "No workstream"

    project = models.ForeignKey(Project, models.CASCADE, db_index=False, related_name="workstreams")
    name = models.CharField(max_length=limits.NAME.size)
    name_key = models.CharField(max_length=32, editable=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name_key"], name="workstream_name")]

    def __str__(self) -> str:
        return self.name


class Task(models.Model):
    ANYONE = 0  # `ready_for` on an unclaimed row

    project = models.ForeignKey(Project, models.CASCADE, db_index=False, related_name="tasks")
    workstream = models.ForeignKey(Workstream, models.RESTRICT, null=True, db_index=False, related_name="tasks")
    tab = models.ForeignKey(Tab, models.CASCADE, null=True, db_index=False, related_name="tasks")
    title = models.CharField(max_length=limits.NAME.size)
    detail = models.TextField(blank=True)
    priority = models.PositiveSmallIntegerField(null=True, help_text="0 is the highest, and 4 the lowest.")
    stored_lane = models.CharField(max_length=10, choices=Lane, default=Lane.TODO.value)
    waiting = models.BooleanField(default=False, help_text="A prerequisite is not done.")
    asking = models.BooleanField(default=False, help_text="It has an open question.")
    archived = models.BooleanField(default=False, help_text="It is put away with its tab.")
    imported = models.BooleanField(default=False)
    mirrored = models.BooleanField(default=False, help_text="It follows a runtime's own list, until someone edits it.")
    source_key = models.CharField(max_length=300, blank=True, help_text="How a second import of a file knows it.")
    message = models.ForeignKey(
        Message, models.SET_NULL, null=True, db_index=False, related_name="+", help_text="The last Do it or answer."
    )
    version = models.PositiveIntegerField(default=1)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    moved_at = models.DateTimeField(default=timezone.now, help_text="When its stored lane last changed.")

    # Kept so that lists are index scans. Only `derive` sets them.
    title_key = models.CharField(max_length=32, editable=False)
    folded = models.TextField(null=True, editable=False, help_text="The text to search, if accented.")  # noqa: DJ001
    lane = models.CharField(max_length=10, choices=Lane, editable=False, help_text="The lane that it shows in.")
    rank = models.BigIntegerField(editable=False)
    ready_for = models.BigIntegerField(null=True, editable=False, help_text="The tab that could start it; 0 for any.")

    class Meta:
        indexes = [
            models.Index(fields=["project", "rank", "id"], condition=Q(archived=False), name="task_by_project"),
            models.Index(fields=["project", "ready_for", "rank", "id"], name="task_ready"),
            # It has all that the Board and Home count by, so they read no row for that.
            models.Index(
                fields=["project", "lane", "workstream", "stored_lane", "waiting", "archived", "updated_at"],
                name="task_counted",
            ),
            models.Index(fields=["project", "title_key"], name="task_by_title"),
            models.Index(fields=["tab", "rank", "id"], condition=Q(tab__isnull=False), name="task_by_tab"),
            models.Index(
                fields=["workstream", "rank", "id"], condition=Q(workstream__isnull=False), name="task_by_workstream"
            ),
            models.Index(fields=["message"], condition=Q(message__isnull=False), name="task_by_message"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["project", "source_key"], condition=~Q(source_key=""), name="task_source"),
            models.CheckConstraint(condition=Q(stored_lane__in=Lane.values), name="task_lane"),
            models.CheckConstraint(condition=Q(priority__lte=lanes.PRIORITIES[-1]), name="task_priority"),
            models.CheckConstraint(condition=Q(asking=False) | Q(stored_lane="blocked"), name="task_asks_from_blocked"),
        ]

    def __str__(self) -> str:
        return f"#{self.pk} {self.title}"

    @property
    def finished(self) -> bool:
        return self.stored_lane in lanes.FINISHED

    @property
    def held(self) -> bool:
        """It shows as Blocked whatever its stored lane, and a human's controls cannot move it."""
        return self.waiting and not self.finished

    def derive(self) -> None:
        """Work out the kept columns from the others. It reads no other row, so it serves unsaved ones too."""
        self.title_key, self.folded = key_of(self.title), folded_copy(self.title, self.detail)
        self.lane = Lane.BLOCKED.value if self.held else self.stored_lane
        self.rank = lanes.rank_of(self.lane, self.priority, self.moved_at.timestamp())
        ready = self.stored_lane in lanes.IN_FLIGHT and not (self.waiting or self.asking or self.archived)
        self.ready_for = (self.tab_id or self.ANYONE) if ready else None


class Dependency(models.Model):
    """`task` waits on `prerequisite`. When that is deleted the edge stays, holding nothing up, to say what it was."""

    task = models.ForeignKey(Task, models.CASCADE, db_index=False, related_name="blockers")
    prerequisite = models.ForeignKey(Task, models.CASCADE, null=True, related_name="blocking")
    gone_id = models.BigIntegerField(null=True)
    gone_title = models.CharField(max_length=limits.NAME.size, blank=True)

    class Meta:
        verbose_name_plural = "dependencies"
        constraints = [
            models.UniqueConstraint(fields=["task", "prerequisite"], name="dependency_once"),
            models.CheckConstraint(condition=~Q(task=F("prerequisite")), name="dependency_not_on_itself"),
        ]

    def __str__(self) -> str:
        return f"#{self.task_id} waits on #{self.prerequisite_id or self.gone_id}"


class Note(models.Model):
    KEPT = 20

    class By(models.TextChoices):
        HUMAN = "human"
        AGENT = "agent"
        IMPORTED = "imported"

    task = models.ForeignKey(Task, models.CASCADE, related_name="notes")
    by = models.CharField(max_length=10, choices=By)
    author = models.CharField(max_length=limits.NAME.size, blank=True, help_text="The user's or the tab's name.")
    text = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"note on #{self.task_id}"

    @property
    def is_an_agents(self) -> bool:
        """maiterm's own are stored as an agent's too."""
        return self.by == self.By.AGENT and self.author != SYSTEM.name


class Question(models.Model):
    """Never reworded: a changed question is a new row, so an answer always names the words that were read."""

    MOST_OPTIONS = 6

    class Kind(models.TextChoices):
        DECISION = "decision", "Waiting on your decision"
        ACTION = "action", "Needs you"
        EXTERNAL = "external", "Waiting outside"

    class State(models.TextChoices):
        OPEN = "open"
        ANSWERED = "answered"
        DISMISSED = "dismissed"
        REPLACED = "replaced"
        CLEARED = "cleared"

    task = models.ForeignKey(Task, models.CASCADE, related_name="questions")
    tab = models.ForeignKey(
        Tab, models.SET_NULL, null=True, related_name="questions", help_text="The tab that will get the answer."
    )
    kind = models.CharField(max_length=10, choices=Kind)
    text = models.TextField()
    options = models.JSONField(default=list, blank=True)
    recommended = models.PositiveSmallIntegerField(null=True, help_text="An index into the options, from 0.")
    command = models.TextField(blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    asked_at = models.DateTimeField(default=timezone.now)
    answer = models.TextField(blank=True)
    answered_at = models.DateTimeField(null=True)
    message = models.ForeignKey(Message, models.SET_NULL, null=True, related_name="+", help_text="Carries the answer.")

    class Meta:
        indexes = [models.Index(fields=["state", "asked_at"], name="question_by_state")]
        constraints = [models.UniqueConstraint(fields=["task"], condition=Q(state="open"), name="one_open_question")]

    def __str__(self) -> str:
        return f"question {self.pk} on #{self.task_id}"


class Work(models.Model):
    """What was changed for a task, and whether its agent has asked for a review."""

    task = models.OneToOneField(Task, models.CASCADE, primary_key=True, related_name="work")
    host = models.ForeignKey(Host, models.SET_NULL, null=True, related_name="+")
    tab = models.ForeignKey(Tab, models.SET_NULL, null=True, related_name="+", help_text="The last to hold it Active.")
    trail = models.JSONField(default=dict, help_text="What its host reads it by.")
    following = models.BooleanField(default=False, help_text="Its host has more to read.")
    step = models.PositiveIntegerField(default=0, help_text="Grows whenever its host must read it again.")
    summary = models.JSONField(null=True, help_text="Its branch, commits and files. Null until it is read.")
    guess = models.BooleanField(default=False, help_text="Another tab shared the checkout.")
    problem = models.TextField(blank=True, help_text="Why the last reading failed.")
    review_at = models.DateTimeField(null=True, help_text="When an agent moved the task to Review, while it is there.")

    class Meta:
        indexes = [
            models.Index(fields=["host"], condition=Q(following=True), name="work_followed"),
            models.Index(fields=["review_at"], condition=Q(review_at__isnull=False), name="work_in_review"),
        ]

    def __str__(self) -> str:
        return f"work on #{self.task_id}"

    @property
    def commit(self) -> str:
        """The newest, or empty."""
        return next((each["sha"] for each in self.summary["commits"]), "") if self.summary else ""

    @property
    def may_grow(self) -> bool:
        """It may have commits that only its host knows of."""
        return bool(self.following and self.summary != {} and self.host_id and not self.problem)


class MirroredItem(models.Model):
    """An item of a runtime's own list, as last reported. It outlives its task, so that a deleted one stays deleted."""

    tab = models.ForeignKey(Tab, models.CASCADE, db_index=False, related_name="+")
    session_id = models.CharField(max_length=200)
    item_id = models.CharField(max_length=200)
    task = models.ForeignKey(Task, models.SET_NULL, null=True, related_name="+")
    reported = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tab", "session_id", "item_id"], name="mirrored_item_once")]

    def __str__(self) -> str:
        return f"item {self.item_id} of tab {self.tab_id}"
