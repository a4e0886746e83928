import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("core", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Lookup",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(choices=[("log", "Log"), ("procfile", "Procfile")], max_length=10)),
                ("arguments", models.JSONField()),
                (
                    "answer",
                    models.TextField(
                        blank=True, help_text="JSON, as text: PostgreSQL's own JSON cannot hold every string."
                    ),
                ),
                ("asked_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "host",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="core.host"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Service",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=300)),
                ("name_key", models.TextField(editable=False)),
                (
                    "command",
                    models.TextField(blank=True, help_text="Run by /bin/sh. Empty for one that something else runs."),
                ),
                (
                    "folder",
                    models.TextField(blank=True, help_text="By default, that of the project's newest tab on the host."),
                ),
                (
                    "port",
                    models.PositiveIntegerField(
                        blank=True, help_text="Ready when this port is open. Sets $PORT.", null=True
                    ),
                ),
                (
                    "url",
                    models.TextField(
                        blank=True, help_text="Ready when this answers with a status below 400.", verbose_name="URL"
                    ),
                ),
                (
                    "pattern",
                    models.TextField(
                        blank=True, help_text="Ready when a line of output matches this regular expression."
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("unchecked", "Unchecked"),
                            ("stopped", "Stopped"),
                            ("starting", "Starting"),
                            ("ready", "Ready"),
                            ("stopping", "Stopping"),
                            ("crashed", "Crashed"),
                        ],
                        default="stopped",
                        max_length=10,
                    ),
                ),
                ("since", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "run",
                    models.CharField(blank=True, editable=False, help_text="Names the latest start.", max_length=32),
                ),
                ("restarting", models.BooleanField(default=False, help_text="It starts again once it has stopped.")),
                ("exit_code", models.IntegerField(help_text="Negative for a signal.", null=True)),
                ("detail", models.TextField(blank=True, help_text="How it ended.")),
                (
                    "host",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="services", to="core.host"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="services", to="core.project"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("project", "name_key"), name="service_name"),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("pattern", ""), ("url", "")),
                            models.Q(("pattern", ""), ("port", None)),
                            models.Q(("port", None), ("url", "")),
                            _connector="OR",
                        ),
                        name="service_has_one_check",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("command", ""), ("port", None), ("url", ""), _negated=True),
                        name="service_is_run_or_can_be_watched",
                    ),
                ],
            },
        ),
    ]
