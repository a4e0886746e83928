import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import maiterm.delivery.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("core", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Message",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=20)),
                ("heading", models.TextField(blank=True, help_text="Follows the label on the frame's first line.")),
                ("text", models.TextField()),
                (
                    "by_human",
                    models.BooleanField(
                        help_text="If not, the text is kept from attaching files and imitating the frame."
                    ),
                ),
                ("output", models.TextField(blank=True, help_text="What a script printed.")),
                (
                    "reference",
                    models.CharField(
                        default=maiterm.delivery.models.new_reference, editable=False, max_length=15, unique=True
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("due", "Due"),
                            ("sending", "Sending"),
                            ("delivered", "Delivered"),
                            ("unconfirmed", "Unconfirmed"),
                            ("expired", "Expired"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="due",
                        max_length=12,
                    ),
                ),
                ("attempt", models.PositiveIntegerField(default=1)),
                (
                    "hold",
                    models.CharField(blank=True, help_text="The host's last reason for not typing it.", max_length=20),
                ),
                ("hold_detail", models.TextField(blank=True)),
                ("outcome", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField()),
                (
                    "stuck_since",
                    models.DateTimeField(help_text="Since when something other than a turn has held it.", null=True),
                ),
                ("claimed_at", models.DateTimeField(null=True)),
                ("typed_at", models.DateTimeField(null=True)),
                ("delivered_at", models.DateTimeField(null=True)),
                (
                    "alert",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("stalled", "A message is held up"),
                            ("restart_failed", "An agent could not be restarted"),
                            ("unconfirmed", "A message may not have arrived"),
                            ("expired", "A message expired undelivered"),
                            ("trouble", "An agent stopped after a message"),
                        ],
                        help_text="The last one raised.",
                        max_length=20,
                    ),
                ),
                ("alert_detail", models.TextField(blank=True)),
                ("alert_at", models.DateTimeField(help_text="Set while the alert waits for a human.", null=True)),
                (
                    "tab",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="messages", to="core.tab"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["state", "due_at"], name="message_by_state"),
                    models.Index(
                        condition=models.Q(("alert_at__isnull", False)), fields=["alert_at"], name="message_alerts"
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("state", "sending"), ("typed_at", None)),
                        fields=("tab",),
                        name="one_message_being_typed",
                    )
                ],
            },
        ),
    ]
