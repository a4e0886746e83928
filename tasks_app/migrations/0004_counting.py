from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0006_answers_only"),
        ("delivery", "0004_insisted"),
        ("tasks_app", "0003_work"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                fields=["project", "lane", "workstream", "stored_lane", "waiting", "archived", "updated_at"],
                name="task_counted",
            ),
        ),
    ]
