import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("approvals_app", "0001_initial"),
        ("core", "0001_initial"),
        ("delivery", "0001_initial"),
        ("stack", "0001_initial"),
        ("tasks_app", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="FollowUp",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("prompt", models.TextField()),
                ("author", models.TextField(blank=True, help_text="The user who added it; empty if the agent did.")),
                (
                    "session_id",
                    models.CharField(blank=True, help_text="The tab's conversation when it was made.", max_length=200),
                ),
                (
                    "trigger",
                    models.CharField(
                        choices=[
                            ("time", "Time"),
                            ("script", "Script"),
                            ("service_ready", "Service Ready"),
                            ("service_stopped", "Service Stopped"),
                            ("task_done", "Task Done"),
                            ("task_ready", "Task Ready"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("queued", "Queued"),
                            ("fired", "Fired"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "due_at",
                    models.DateTimeField(help_text="Its time; with any other trigger, its deadline.", null=True),
                ),
                ("expires_at", models.DateTimeField(help_text="When it gives up on an event or a script.", null=True)),
                ("outcome", models.TextField(blank=True, help_text="What ended the wait.")),
                (
                    "subject",
                    models.CharField(blank=True, help_text="Names the script, service or task.", max_length=300),
                ),
                ("every_seconds", models.PositiveIntegerField(null=True)),
                ("timeout_seconds", models.PositiveIntegerField(null=True)),
                (
                    "next_run_at",
                    models.DateTimeField(help_text="Empty during a run, and while the script may not run.", null=True),
                ),
                ("broken_runs", models.PositiveSmallIntegerField(default=0, help_text="In a row.")),
                ("last_check", models.TextField(blank=True)),
                ("checked_at", models.DateTimeField(null=True)),
                (
                    "restart_consented",
                    models.BooleanField(default=False, help_text="Send now was clicked with the agent gone."),
                ),
                (
                    "approval",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="follow_ups",
                        to="approvals_app.scriptapproval",
                    ),
                ),
                (
                    "message",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="follow_up",
                        to="delivery.message",
                    ),
                ),
                (
                    "restart",
                    models.ForeignKey(
                        help_text="Its one attempt.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="core.launch",
                    ),
                ),
                (
                    "service",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="stack.service"
                    ),
                ),
                (
                    "tab",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="follow_ups", to="core.tab"
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="tasks_app.task"
                    ),
                ),
            ],
            options={
                "verbose_name": "follow-up",
                "indexes": [
                    models.Index(fields=["stage", "due_at"], name="follow_up_by_due"),
                    models.Index(fields=["stage", "expires_at"], name="follow_up_by_expiry"),
                    models.Index(fields=["stage", "next_run_at"], name="follow_up_by_next_run"),
                    models.Index(fields=["stage", "trigger"], name="follow_up_by_trigger"),
                ],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("message__isnull", False), ("stage__in", ["queued", "fired"])),
                            models.Q(("message", None), ("stage__in", ["waiting", "cancelled"])),
                            _connector="OR",
                        ),
                        name="fired_has_a_message",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("due_at", None), ("trigger", "time"), _negated=True),
                        name="time_has_a_due_at",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("approval", None), ("trigger", "script"), _negated=True),
                        name="script_has_an_approval",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="ScriptRun",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("leased_until", models.DateTimeField(help_text="Empty once it has a result.", null=True)),
                ("started_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "result",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("passed", "Passed"),
                            ("not_yet", "Not Yet"),
                            ("broken", "Broken"),
                            ("void", "Void"),
                            ("lost", "Lost"),
                        ],
                        max_length=10,
                    ),
                ),
                ("exit_code", models.IntegerField(null=True)),
                ("detail", models.TextField(blank=True)),
                ("output", models.TextField(blank=True)),
                ("seconds", models.FloatField(null=True)),
                (
                    "follow_up",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="followups_app.followup"
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["leased_until"], name="run_by_lease")],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("leased_until__isnull", False)),
                        fields=("follow_up",),
                        name="one_run_at_a_time",
                    )
                ],
            },
        ),
    ]
