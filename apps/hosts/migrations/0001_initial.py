import django.core.validators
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
                (
                    "max_turns",
                    models.PositiveSmallIntegerField(
                        default=100,
                        help_text="Further turns wait. Allow 150 MB of memory for each, and more for what its commands use.",
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="turns at once",
                    ),
                ),
            ],
            options={
                "verbose_name": "host",
            },
        ),
        migrations.CreateModel(
            name="PrivateAddress",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "address",
                    models.CharField(
                        help_text="A host or *.domain, with :port unless it is 80 or 443. A project must still allow it.",
                        max_length=300,
                        unique=True,
                        verbose_name="address",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="added")),
            ],
            options={
                "verbose_name": "private address",
            },
        ),
    ]
