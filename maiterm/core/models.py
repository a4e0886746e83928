from datetime import timedelta

from django.contrib.auth.models import Group, User
from django.db import models
from django.db.models import Q
from django.utils import timezone

from maiterm.common import limits
from maiterm.common.protocol import PING_SECONDS, AgentState


class Project(models.Model):
    name = models.CharField(max_length=limits.NAME.size)
    name_key = models.TextField(unique=True, editable=False)
    members = models.ManyToManyField(User, blank=True, related_name="projects")
    groups = models.ManyToManyField(Group, blank=True, related_name="projects")
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        permissions = [("operate", "Can change what is in the projects they belong to")]

    def __str__(self) -> str:
        return self.name


class Location(models.Model):
    """A git remote, or a repository on one host, that stands for a project."""

    key = models.TextField(unique=True)
    project = models.ForeignKey(Project, models.CASCADE, related_name="locations")
    identity = models.CharField(max_length=100, blank=True, help_text="Of the repository that was seen at that path.")

    def __str__(self) -> str:
        return self.key


class Host(models.Model):
    """One user's terminal host on one machine."""

    AWAY_AFTER = timedelta(seconds=3.5 * PING_SECONDS)

    name = models.CharField(max_length=limits.NAME.size)
    owner = models.ForeignKey(User, models.PROTECT, related_name="hosts")
    time_zone = models.CharField(max_length=100, default="UTC")
    time_zone_unknown = models.BooleanField(null=True, editable=False, help_text="If so, UTC only stands in for it.")
    version = models.CharField(max_length=100, blank=True)
    connection = models.CharField(max_length=32, blank=True, editable=False, help_text="Names its current socket.")
    seen_at = models.DateTimeField(null=True, editable=False)

    def __str__(self) -> str:
        return self.name

    @property
    def online(self) -> bool:
        return bool(self.connection and self.seen_at and timezone.now() - self.seen_at < self.AWAY_AFTER)


class Tab(models.Model):
    class State(models.TextChoices):
        OPEN = "open"
        SUSPENDED = "suspended"
        ARCHIVED = "archived"
        CLOSED = "closed"

    PRESENT = (State.OPEN, State.SUSPENDED)  # the states in which it can be given work

    project = models.ForeignKey(Project, models.CASCADE, related_name="tabs")
    host = models.ForeignKey(Host, models.PROTECT, related_name="tabs")
    name = models.CharField(max_length=limits.NAME.size)
    name_key = models.TextField(editable=False)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    folder = models.TextField()
    branch = models.TextField(blank=True)
    runtime = models.CharField(max_length=100, blank=True, help_text="Empty for a tab with no terminal.")
    runtime_version = models.CharField(max_length=100, blank=True)
    can_fork = models.BooleanField(default=True)
    session_id = models.CharField(max_length=200, blank=True)
    agent = models.CharField(max_length=10, blank=True, choices=[(state.value, state.value) for state in AgentState])
    agent_detail = models.TextField(blank=True)
    agent_since = models.DateTimeField(default=timezone.now)
    unread = models.BooleanField(default=False, db_default=False, help_text="Nobody has seen how its last turn ended.")
    exempt = models.BooleanField(default=False, help_text="Overlord neither restarts, drives nor reports on this tab.")
    supervisor = models.BooleanField(default=False, help_text="This tab's agent may type into its owner's other tabs.")
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name_key"], condition=~Q(state="closed"), name="tab_name"),
            models.UniqueConstraint(
                fields=["host", "runtime", "session_id"],
                condition=~Q(state="closed") & ~Q(session_id=""),
                name="one_tab_per_session",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def has_terminal(self) -> bool:
        return bool(self.runtime)

    @property
    def preferences(self) -> "Preferences":
        """A tab obeys the preferences of its host's owner, and nobody else's."""
        return Preferences.of(self.host.owner)


class Launch(models.Model):
    """One request that a tab's host start its agent. It is tried once."""

    class Reason(models.TextChoices):
        RELOAD = "reload"
        WAKE = "wake"
        RESTART = "restart"
        FORK = "fork"
        START = "start"

    class State(models.TextChoices):
        PENDING = "pending"
        STARTED = "started"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    UNFINISHED = (State.PENDING, State.STARTED)

    tab = models.ForeignKey(Tab, models.CASCADE, related_name="launches")
    reason = models.CharField(max_length=10, choices=Reason)
    source = models.ForeignKey(Tab, models.SET_NULL, null=True, related_name="+", help_text="The tab to fork.")
    recipe = models.CharField(max_length=40, null=True, help_text="For a start, the key of what to repeat.")  # noqa: DJ001
    worktree = models.CharField(max_length=100, null=True, help_text="For a start, the worktree's name.")  # noqa: DJ001
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    detail = models.TextField(blank=True, help_text="What holds it, or why it failed.")
    created_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name_plural = "launches"
        constraints = [
            models.UniqueConstraint(fields=["tab"], condition=Q(state__in=["pending", "started"]), name="one_launch")
        ]

    def __str__(self) -> str:
        return f"{self.reason} of tab {self.tab_id}"


class Recipe(models.Model):
    """A launch that a host's owner made there, and can have repeated. The host alone knows its flags and variables."""

    KEPT = 10  # for each host and project

    host = models.ForeignKey(Host, models.CASCADE, related_name="recipes")
    project = models.ForeignKey(Project, models.CASCADE, related_name="recipes")
    key = models.CharField(max_length=40)
    runtime = models.CharField(max_length=100)
    label = models.TextField(help_text="The runtime, and the names of its flags.")
    folder = models.TextField()
    checkout = models.TextField(blank=True, help_text="Empty outside a git repository.")
    used_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["host", "project", "key"], name="recipe_once")]

    def __str__(self) -> str:
        return self.label


class Token(models.Model):
    class Kind(models.TextChoices):
        TAB = "tab"
        HOST = "host"
        OPERATOR = "operator"

    kind = models.CharField(max_length=10, choices=Kind)
    name = models.CharField(max_length=limits.NAME.size)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    tab = models.ForeignKey(Tab, models.CASCADE, null=True, related_name="tokens")
    # On an operator's token, the host on whose machine it is used.
    host = models.ForeignKey(Host, models.CASCADE, null=True, related_name="tokens")
    paired = models.BooleanField(default=False, help_text="It is a device's, from pairing.")
    answers_only = models.BooleanField(default=False, db_default=False, help_text="It can only answer questions.")
    created_at = models.DateTimeField(default=timezone.now)
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(kind="tab", tab__isnull=False)
                | Q(kind="host", tab=None, host__isnull=False)
                | Q(kind="operator", tab=None),
                name="token_has_its_subject",
            )
        ]

    def __str__(self) -> str:
        return self.name


class OneTimeCode(models.Model):
    class Purpose(models.TextChoices):
        SIGN_IN = "signin"
        PAIRING = "pair"
        PAIRING_TO_ANSWER = "pair_ask"

    purpose = models.CharField(max_length=10, choices=Purpose)
    digest = models.CharField(max_length=64, unique=True)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.get_purpose_display()} code"


class Receipt(models.Model):
    """The reply to a write that carried an Idempotency-Key. The key and the request are digests."""

    user = models.ForeignKey(User, models.CASCADE, db_index=False, related_name="+")
    key = models.CharField(max_length=64)
    request = models.CharField(max_length=64)
    status = models.PositiveSmallIntegerField(default=0)
    reply = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="receipt_key")]

    def __str__(self) -> str:
        return f"receipt {self.pk}"


class Preferences(models.Model):
    STALL_MINUTES = (0.1, 10_080)  # the least and the most

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="preferences")
    task_tracking = models.BooleanField(
        "Task tracking", default=True, help_text="Agents get the task tools, and are told of the list."
    )
    overlord = models.BooleanField(
        "Overlord", default=True, help_text="Hand-off cards, the supervisor tab and follow-ups all need this."
    )
    follow_ups = models.BooleanField(
        "Enable follow-ups", default=True, help_text="While off, what is scheduled is kept and nothing is typed."
    )
    restart_agent = models.BooleanField(
        "Restart the agent for a follow-up", default=True, help_text="This spends your plan while you are away."
    )
    run_scripts_without_asking = models.BooleanField(
        "Run watch scripts without asking",
        default=False,
        help_text="Only for agents that you already trust to run commands unattended.",
    )
    keep_going = models.BooleanField(
        "Keep stalled agents going",
        default=True,
        db_default=True,
        help_text="After an API error, a usage limit or a crash, an agent with an Active task is told to continue.",
    )
    stall_minutes = models.FloatField(
        "Minutes until a stall",
        default=10,
        db_default=10,
        help_text="How long an agent may sit idle on an Active task. A silent turn gets three times as long.",
    )

    class Meta:
        verbose_name_plural = "preferences"

    def __str__(self) -> str:
        return f"Preferences of {self.user}"

    @classmethod
    def of(cls, user: User) -> "Preferences":
        """Defaults stand in until the user first changes one."""
        try:
            return user.preferences
        except cls.DoesNotExist:
            return cls(user_id=user.pk)

    @property
    def follow_ups_on(self) -> bool:
        return self.overlord and self.follow_ups


class Counter(models.Model):
    """The row that every action locks. Its id is its project's, or INSTALLATION for what is in no project."""

    INSTALLATION = 0

    id = models.BigIntegerField(primary_key=True)
    cursor = models.BigIntegerField(default=0)
    pruned_to = models.BigIntegerField(default=0, help_text="Changes up to this cursor are no longer kept.")

    def __str__(self) -> str:
        return f"log {self.pk} at {self.cursor}"


class Change(models.Model):
    """One entry of the change log, which is also the audit trail."""

    counter = models.ForeignKey(Counter, models.CASCADE, db_index=False, related_name="changes")
    cursor = models.BigIntegerField()
    kind = models.CharField(max_length=30)
    object_id = models.BigIntegerField(null=True)
    action = models.CharField(max_length=30)
    by = models.TextField()
    data = models.JSONField(default=dict)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "audit log"
        indexes = [models.Index(fields=["object_id", "kind"], name="change_by_subject")]
        constraints = [models.UniqueConstraint(fields=["counter", "cursor"], name="change_cursor")]

    def __str__(self) -> str:
        return f"{self.kind} {self.object_id} {self.action}"


class Heartbeat(models.Model):
    """When a job from beat last reached a worker. There is one row."""

    at = models.DateTimeField()

    def __str__(self) -> str:
        return f"beat at {self.at}"
