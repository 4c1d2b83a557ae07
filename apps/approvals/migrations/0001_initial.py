import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("chat", "0001_initial"),
        ("projects", "0001_initial"),
        ("turns", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="ToolCall",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("tool", models.CharField(max_length=200, verbose_name="tool")),
                ("input", models.JSONField()),
                ("digest", models.CharField(max_length=64)),
                ("summary", models.CharField(max_length=200, verbose_name="request")),
                ("phrase", models.TextField()),
                ("blanks", models.JSONField()),
                ("widenings", models.JSONField(default=list)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Waiting"),
                            ("allowed", "Allowed"),
                            ("denied", "Denied"),
                            ("expired", "Expired"),
                            ("withdrawn", "No longer needed"),
                        ],
                        max_length=10,
                        verbose_name="state",
                    ),
                ),
                (
                    "scope",
                    models.CharField(
                        choices=[("once", "once"), ("chain", "for this chain"), ("always", "always")],
                        default="once",
                        max_length=10,
                    ),
                ),
                ("note", models.CharField(blank=True, max_length=1000)),
                ("delivered", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="asked")),
                ("expires_at", models.DateTimeField(null=True)),
                (
                    "card",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="approval",
                        to="chat.message",
                    ),
                ),
                (
                    "decided_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="decided by",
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
                        on_delete=django.db.models.deletion.CASCADE, related_name="tool_calls", to="turns.turn"
                    ),
                ),
            ],
            options={
                "verbose_name": "tool call",
                "indexes": [
                    models.Index(fields=["project", "id"], name="tool_call_list"),
                    models.Index(
                        condition=models.Q(("card__isnull", False)), fields=["project", "id"], name="approval_list"
                    ),
                    models.Index(
                        condition=models.Q(("state", "pending")), fields=["expires_at"], name="approval_pending"
                    ),
                ],
            },
        ),
    ]
