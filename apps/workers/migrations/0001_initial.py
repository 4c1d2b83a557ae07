import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("projects", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "handle",
                    models.CharField(
                        help_text="What people type after @ to wake it.",
                        max_length=32,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[a-z0-9]([a-z0-9_-]*[a-z0-9])?\\Z",
                                "Use lower-case letters and digits, with hyphens or underscores between them.",
                            )
                        ],
                        verbose_name="handle",
                    ),
                ),
                ("name", models.CharField(help_text="Shown beside its messages.", max_length=100, verbose_name="name")),
                (
                    "role",
                    models.CharField(
                        help_text="A few words. Its teammates are told this.", max_length=200, verbose_name="role"
                    ),
                ),
                (
                    "colour",
                    models.CharField(
                        choices=[
                            ("indigo", "Indigo"),
                            ("teal", "Teal"),
                            ("amber", "Amber"),
                            ("rose", "Rose"),
                            ("sky", "Sky"),
                            ("green", "Green"),
                            ("violet", "Violet"),
                            ("orange", "Orange"),
                        ],
                        default="indigo",
                        max_length=10,
                        verbose_name="colour",
                    ),
                ),
                (
                    "soul",
                    models.TextField(
                        blank=True,
                        help_text="Who it is and how it works, in Markdown. A change applies from its next turn.",
                        validators=[django.core.validators.MaxLengthValidator(50000)],
                        verbose_name="soul",
                    ),
                ),
                (
                    "model",
                    models.CharField(
                        blank=True,
                        help_text="sonnet, opus, haiku or a full model name. Empty means the account's default.",
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A\\w[\\w.:/@+-]*\\Z", "Give one model name, such as sonnet or claude-opus-5-6."
                            )
                        ],
                        verbose_name="model",
                    ),
                ),
                (
                    "coordinator",
                    models.BooleanField(
                        default=False,
                        help_text="Answers messages that mention nobody. A project has one.",
                        verbose_name="coordinator",
                    ),
                ),
                (
                    "autonomy",
                    models.CharField(
                        choices=[("manual", "Manual"), ("auto", "Auto")],
                        default="manual",
                        help_text="Manual asks for all but reading in its own folder. Auto also edits files there.",
                        max_length=10,
                        verbose_name="autonomy",
                    ),
                ),
                (
                    "specialities",
                    models.CharField(
                        blank=True,
                        help_text="Tags, between commas. Its teammates are told these.",
                        max_length=200,
                        verbose_name="specialities",
                    ),
                ),
                (
                    "wakes_anyone",
                    models.BooleanField(
                        default=True,
                        help_text="If not, it may wake only those ticked below.",
                        verbose_name="may wake any teammate",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="added")),
                ("retired_at", models.DateTimeField(blank=True, null=True)),
                (
                    "account",
                    models.ForeignKey(
                        help_text="A site admin adds and shares these.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="accounts.account",
                        verbose_name="account",
                    ),
                ),
                (
                    "can_message",
                    models.ManyToManyField(blank=True, related_name="+", to="workers.worker", verbose_name="may wake"),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
            options={
                "verbose_name": "worker",
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("retired_at", None)),
                        fields=("project", "handle"),
                        name="one_worker_per_handle",
                        violation_error_code="handle",
                        violation_error_message="Another worker here has this handle.",
                    )
                ],
            },
        ),
    ]
