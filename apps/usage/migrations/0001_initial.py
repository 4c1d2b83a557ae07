import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("chat", "0001_initial"),
        ("projects", "0001_initial"),
        ("turns", "0001_initial"),
        ("workers", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="ModelCall",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.UUIDField(unique=True)),
                ("scripted", models.BooleanField()),
                ("model", models.CharField(max_length=200, verbose_name="model")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Under way"),
                            ("exact", "Exact"),
                            ("estimated", "Estimated"),
                            ("not_served", "Not served"),
                        ],
                        default="open",
                        max_length=10,
                        verbose_name="counts",
                    ),
                ),
                ("request_bytes", models.IntegerField()),
                ("input_tokens", models.BigIntegerField(default=0, verbose_name="input")),
                ("cache_read_tokens", models.BigIntegerField(default=0, verbose_name="cache read")),
                ("cache_write_tokens", models.BigIntegerField(default=0, verbose_name="cache write")),
                ("output_tokens", models.BigIntegerField(default=0, verbose_name="output")),
                (
                    "cost_usd",
                    models.DecimalField(decimal_places=10, default=0, max_digits=18, null=True, verbose_name="cost"),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="time")),
                (
                    "account",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="accounts.account"
                    ),
                ),
                (
                    "channel",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="chat.channel"),
                ),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="on behalf of",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
                (
                    "turn",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="calls", to="turns.turn"
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="workers.worker",
                        verbose_name="worker",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["project", "id"], name="call_list"),
                    models.Index(condition=models.Q(("state", "open")), fields=["created_at"], name="call_open"),
                ],
            },
        ),
    ]
