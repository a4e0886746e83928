import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Counter",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("cursor", models.BigIntegerField(default=0)),
                (
                    "pruned_to",
                    models.BigIntegerField(default=0, help_text="Changes up to this cursor are no longer kept."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Preferences",
            fields=[
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="preferences",
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "task_tracking",
                    models.BooleanField(
                        default=True,
                        help_text="Agents get the task tools, and are told of the list.",
                        verbose_name="Task tracking",
                    ),
                ),
                (
                    "overlord",
                    models.BooleanField(
                        default=True,
                        help_text="Hand-off cards, the supervisor tab and follow-ups all need this.",
                        verbose_name="Overlord",
                    ),
                ),
                (
                    "follow_ups",
                    models.BooleanField(
                        default=True,
                        help_text="While off, what is scheduled is kept and nothing is typed.",
                        verbose_name="Enable follow-ups",
                    ),
                ),
                (
                    "restart_agent",
                    models.BooleanField(
                        default=True,
                        help_text="This spends your plan while you are away.",
                        verbose_name="Restart the agent for a follow-up",
                    ),
                ),
                (
                    "run_scripts_without_asking",
                    models.BooleanField(
                        default=False,
                        help_text="Only for agents that you already trust to run commands unattended.",
                        verbose_name="Run watch scripts without asking",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "preferences",
            },
        ),
        migrations.CreateModel(
            name="Host",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=300)),
                ("time_zone", models.CharField(default="UTC", max_length=100)),
                ("version", models.CharField(blank=True, max_length=100)),
                (
                    "connection",
                    models.CharField(blank=True, editable=False, help_text="Names its current socket.", max_length=32),
                ),
                ("seen_at", models.DateTimeField(editable=False, null=True)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="hosts", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="OneTimeCode",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("purpose", models.CharField(choices=[("signin", "Sign In"), ("pair", "Pairing")], max_length=10)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("expires_at", models.DateTimeField()),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Project",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=300)),
                ("name_key", models.TextField(editable=False, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("groups", models.ManyToManyField(blank=True, related_name="projects", to="auth.group")),
                ("members", models.ManyToManyField(blank=True, related_name="projects", to=settings.AUTH_USER_MODEL)),
            ],
            options={
                "permissions": [("operate", "Can change what is in the projects they belong to")],
            },
        ),
        migrations.CreateModel(
            name="Location",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField(unique=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="locations", to="core.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tab",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=300)),
                ("name_key", models.TextField(editable=False)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("suspended", "Suspended"),
                            ("archived", "Archived"),
                            ("closed", "Closed"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("folder", models.TextField()),
                ("branch", models.TextField(blank=True)),
                (
                    "runtime",
                    models.CharField(blank=True, help_text="Empty for a tab with no terminal.", max_length=100),
                ),
                ("runtime_version", models.CharField(blank=True, max_length=100)),
                ("can_fork", models.BooleanField(default=True)),
                ("session_id", models.CharField(blank=True, max_length=200)),
                (
                    "agent",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("starting", "starting"),
                            ("idle", "idle"),
                            ("busy", "busy"),
                            ("dialog", "dialog"),
                            ("exited", "exited"),
                        ],
                        max_length=10,
                    ),
                ),
                ("agent_detail", models.TextField(blank=True)),
                ("agent_since", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "exempt",
                    models.BooleanField(
                        default=False, help_text="Overlord neither restarts, drives nor reports on this tab."
                    ),
                ),
                (
                    "supervisor",
                    models.BooleanField(
                        default=False, help_text="This tab's agent may type into its owner's other tabs."
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "host",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="tabs", to="core.host"),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tabs", to="core.project"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("state", "closed"), _negated=True),
                        fields=("project", "name_key"),
                        name="tab_name",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(
                            models.Q(("state", "closed"), _negated=True), models.Q(("session_id", ""), _negated=True)
                        ),
                        fields=("host", "runtime", "session_id"),
                        name="one_tab_per_session",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Launch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "reason",
                    models.CharField(
                        choices=[("reload", "Reload"), ("wake", "Wake"), ("restart", "Restart"), ("fork", "Fork")],
                        max_length=10,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("started", "Started"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("detail", models.TextField(blank=True, help_text="What holds it, or why it failed.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("started_at", models.DateTimeField(null=True)),
                (
                    "source",
                    models.ForeignKey(
                        help_text="The tab to fork.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="core.tab",
                    ),
                ),
                (
                    "tab",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="launches", to="core.tab"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "launches",
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("state__in", ["pending", "started"])), fields=("tab",), name="one_launch"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[("tab", "Tab"), ("host", "Host"), ("operator", "Operator")], max_length=10
                    ),
                ),
                ("name", models.CharField(max_length=300)),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("paired", models.BooleanField(default=False, help_text="It is a device's, from pairing.")),
                ("revoked_at", models.DateTimeField(null=True)),
                (
                    "host",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="tokens", to="core.host"
                    ),
                ),
                (
                    "tab",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="tokens", to="core.tab"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tokens", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("kind", "tab"), ("tab__isnull", False)),
                            models.Q(("host__isnull", False), ("kind", "host"), ("tab", None)),
                            models.Q(("kind", "operator"), ("tab", None)),
                            _connector="OR",
                        ),
                        name="token_has_its_subject",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("cursor", models.BigIntegerField()),
                ("kind", models.CharField(max_length=30)),
                ("object_id", models.BigIntegerField(null=True)),
                ("action", models.CharField(max_length=30)),
                ("by", models.TextField()),
                ("data", models.JSONField(default=dict)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "counter",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="core.counter",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "audit log",
                "constraints": [models.UniqueConstraint(fields=("counter", "cursor"), name="change_cursor")],
            },
        ),
        migrations.CreateModel(
            name="Receipt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=64)),
                ("request", models.CharField(max_length=64)),
                ("status", models.PositiveSmallIntegerField(default=0)),
                ("reply", models.JSONField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("user", "key"), name="receipt_key")],
            },
        ),
    ]
