from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("delivery", "0004_insisted"),
    ]

    operations = [
        migrations.AddField(
            model_name="message",
            name="only_finish",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="Its host may go on where it was cut off, but not paste it afresh.",
            ),
        ),
    ]
