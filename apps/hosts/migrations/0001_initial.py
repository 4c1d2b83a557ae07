from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Host",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("slug", models.CharField(max_length=50, unique=True, verbose_name="name")),
                (
                    "runs_unisolated",
                    models.BooleanField(
                        default=False,
                        help_text="Run turns here even if no sandbox can start. Workers can then reach all that the user who runs AgentRoom can: its files, this site's database and keys, and the network.",
                        verbose_name="not isolated",
                    ),
                ),
            ],
            options={
                "verbose_name": "host",
            },
        ),
    ]
