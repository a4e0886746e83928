import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
        ("core", "0001_initial"),
        ("tasks_app", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="HandOff",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("from_tab_name", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "tab",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="core.tab"),
                ),
                (
                    "task",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tasks_app.task"
                    ),
                ),
            ],
            options={
                "verbose_name": "hand-off",
            },
        ),
        migrations.CreateModel(
            name="Notification",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("question", "Question"),
                            ("script", "Script"),
                            ("hand_off", "Hand Off"),
                            ("alert", "Alert"),
                        ],
                        max_length=10,
                    ),
                ),
                ("subject_id", models.BigIntegerField(help_text="The id of the item in Decisions.")),
                (
                    "key",
                    models.CharField(
                        help_text="A later notification with the same key replaces this one.", max_length=40
                    ),
                ),
                ("title", models.TextField()),
                ("body", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("shown_on", models.ManyToManyField(related_name="+", to="core.host")),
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
                "indexes": [models.Index(fields=["user", "created_at"], name="notification_by_user")],
            },
        ),
        migrations.CreateModel(
            name="ScriptApproval",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("folder", models.TextField()),
                ("script", models.TextField()),
                (
                    "fingerprint",
                    models.CharField(editable=False, help_text="Of the folder and the script.", max_length=64),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("unanswered", "Unanswered"),
                            ("allowed", "Allowed"),
                            ("declined", "Declined"),
                            ("revoked", "Revoked"),
                        ],
                        default="unanswered",
                        max_length=10,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("answered_by", models.TextField(blank=True)),
                ("answered_at", models.DateTimeField(null=True)),
                (
                    "host",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="script_approvals", to="core.host"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        help_text="Where it was asked.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="core.project",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["state"], name="approval_by_state")],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("state__in", ["unanswered", "allowed"])),
                        fields=("host", "fingerprint"),
                        name="one_approval_per_script",
                    )
                ],
            },
        ),
    ]
