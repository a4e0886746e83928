import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("core", "0001_initial"),
        ("delivery", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Workstream",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=300)),
                ("name_key", models.CharField(editable=False, max_length=32)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="workstreams",
                        to="core.project",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("project", "name_key"), name="workstream_name")],
            },
        ),
        migrations.CreateModel(
            name="Task",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("title", models.CharField(max_length=300)),
                ("detail", models.TextField(blank=True)),
                (
                    "priority",
                    models.PositiveSmallIntegerField(help_text="0 is the highest, and 4 the lowest.", null=True),
                ),
                (
                    "stored_lane",
                    models.CharField(
                        choices=[
                            ("backlog", "Backlog"),
                            ("todo", "To-do"),
                            ("active", "Active"),
                            ("blocked", "Blocked"),
                            ("review", "Review"),
                            ("done", "Done"),
                            ("dropped", "Dropped"),
                        ],
                        default="todo",
                        max_length=10,
                    ),
                ),
                ("waiting", models.BooleanField(default=False, help_text="A prerequisite is not done.")),
                ("asking", models.BooleanField(default=False, help_text="It has an open question.")),
                ("archived", models.BooleanField(default=False, help_text="It is put away with its tab.")),
                ("imported", models.BooleanField(default=False)),
                (
                    "mirrored",
                    models.BooleanField(
                        default=False, help_text="It follows a runtime's own list, until someone edits it."
                    ),
                ),
                (
                    "source_key",
                    models.CharField(blank=True, help_text="How a second import of a file knows it.", max_length=300),
                ),
                ("version", models.PositiveIntegerField(default=1)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "moved_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="When its stored lane last changed."
                    ),
                ),
                ("title_key", models.CharField(editable=False, max_length=32)),
                (
                    "lane",
                    models.CharField(
                        choices=[
                            ("backlog", "Backlog"),
                            ("todo", "To-do"),
                            ("active", "Active"),
                            ("blocked", "Blocked"),
                            ("review", "Review"),
                            ("done", "Done"),
                            ("dropped", "Dropped"),
                        ],
                        editable=False,
                        help_text="The lane that it shows in.",
                        max_length=10,
                    ),
                ),
                ("rank", models.BigIntegerField(editable=False)),
                (
                    "ready_for",
                    models.BigIntegerField(
                        editable=False, help_text="The tab that could start it; 0 for any.", null=True
                    ),
                ),
                (
                    "message",
                    models.ForeignKey(
                        db_index=False,
                        help_text="The last Do it or answer.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="delivery.message",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tasks",
                        to="core.project",
                    ),
                ),
                (
                    "tab",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tasks",
                        to="core.tab",
                    ),
                ),
                (
                    "workstream",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="tasks",
                        to="tasks_app.workstream",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("archived", False)),
                        fields=["project", "rank", "id"],
                        name="task_by_project",
                    ),
                    models.Index(fields=["project", "ready_for", "rank", "id"], name="task_ready"),
                    models.Index(fields=["project", "title_key"], name="task_by_title"),
                    models.Index(
                        condition=models.Q(("tab__isnull", False)), fields=["tab", "rank", "id"], name="task_by_tab"
                    ),
                    models.Index(
                        condition=models.Q(("workstream__isnull", False)),
                        fields=["workstream", "rank", "id"],
                        name="task_by_workstream",
                    ),
                    models.Index(
                        condition=models.Q(("message__isnull", False)), fields=["message"], name="task_by_message"
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("source_key", ""), _negated=True),
                        fields=("project", "source_key"),
                        name="task_source",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("stored_lane__in", ["backlog", "todo", "active", "blocked", "review", "done", "dropped"])
                        ),
                        name="task_lane",
                    ),
                    models.CheckConstraint(condition=models.Q(("priority__lte", 4)), name="task_priority"),
                    models.CheckConstraint(
                        condition=models.Q(("asking", False), ("stored_lane", "blocked"), _connector="OR"),
                        name="task_asks_from_blocked",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "by",
                    models.CharField(
                        choices=[("human", "Human"), ("agent", "Agent"), ("imported", "Imported")], max_length=10
                    ),
                ),
                ("author", models.CharField(blank=True, help_text="The user's or the tab's name.", max_length=300)),
                ("text", models.TextField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "task",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="notes", to="tasks_app.task"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("decision", "Waiting on your decision"),
                            ("action", "Needs you"),
                            ("external", "Waiting outside"),
                        ],
                        max_length=10,
                    ),
                ),
                ("text", models.TextField()),
                ("options", models.JSONField(blank=True, default=list)),
                (
                    "recommended",
                    models.PositiveSmallIntegerField(help_text="An index into the options, from 0.", null=True),
                ),
                ("command", models.TextField(blank=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("answered", "Answered"),
                            ("dismissed", "Dismissed"),
                            ("replaced", "Replaced"),
                            ("cleared", "Cleared"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("asked_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("answer", models.TextField(blank=True)),
                ("answered_at", models.DateTimeField(null=True)),
                (
                    "message",
                    models.ForeignKey(
                        help_text="Carries the answer.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="delivery.message",
                    ),
                ),
                (
                    "tab",
                    models.ForeignKey(
                        help_text="The tab that will get the answer.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="questions",
                        to="core.tab",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="questions", to="tasks_app.task"
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["state", "asked_at"], name="question_by_state")],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("state", "open")), fields=("task",), name="one_open_question"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="MirroredItem",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("session_id", models.CharField(max_length=200)),
                ("item_id", models.CharField(max_length=200)),
                ("reported", models.JSONField(default=dict)),
                (
                    "tab",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="core.tab"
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
                "constraints": [
                    models.UniqueConstraint(fields=("tab", "session_id", "item_id"), name="mirrored_item_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Dependency",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("gone_id", models.BigIntegerField(null=True)),
                ("gone_title", models.CharField(blank=True, max_length=300)),
                (
                    "prerequisite",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="blocking",
                        to="tasks_app.task",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="blockers",
                        to="tasks_app.task",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "dependencies",
                "constraints": [
                    models.UniqueConstraint(fields=("task", "prerequisite"), name="dependency_once"),
                    models.CheckConstraint(
                        condition=models.Q(("task", models.F("prerequisite")), _negated=True),
                        name="dependency_not_on_itself",
                    ),
                ],
            },
        ),
    ]
